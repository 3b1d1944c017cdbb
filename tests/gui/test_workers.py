import threading

import pytest

from npylens.base.errors import NpylensError
from npylens_gui.workers import Newest, Workers


@pytest.fixture
def workers(qapp):
    workers = Workers()
    yield workers
    workers.shut_down()


def until_cancelled(progress):
    while True:
        progress.check()


def test_work_runs_elsewhere_and_ends_on_the_main_thread(qtbot, workers):
    seen = []
    workers.start(
        lambda _: threading.get_ident(), lambda there: seen.append((there, threading.get_ident()))
    )
    qtbot.waitUntil(lambda: workers.idle)
    ((there, here),) = seen
    assert there != here == threading.get_ident()


def test_only_the_newest_request_is_answered_and_those_between_never_run(qtbot, workers):
    newest, gate, ran, answers = Newest(workers), threading.Event(), [], []
    for number in range(50):
        newest.request(lambda _, n=number: (gate.wait(), ran.append(n), n)[2], answers.append)
    gate.set()
    qtbot.waitUntil(lambda: workers.idle)
    assert (ran, answers) == ([0, 49], [49])


def test_jobs_run_in_turn_and_each_has_one_ending(qtbot, workers):
    endings = []

    def refuse(progress):
        raise NpylensError("no")

    def queue(name, work):
        return workers.queue(
            work,
            lambda _: endings.append(f"{name} done"),
            lambda _: endings.append(f"{name} failed"),
            lambda: endings.append(f"{name} cancelled"),
        )

    first, second = queue("a", until_cancelled), queue("b", bool)
    queue("c", refuse), queue("d", bool)
    workers.start(bool, lambda _: endings.append("page"))
    qtbot.waitUntil(lambda: endings == ["page"])
    second.cancel(), second.cancel(), first.cancel()
    qtbot.waitUntil(lambda: workers.idle)
    assert endings == ["page", "b cancelled", "a cancelled", "c failed", "d done"]


def test_a_bug_is_reported_even_if_the_caller_handles_failure(qtbot, workers):
    with qtbot.waitSignal(workers.failed) as reported:
        workers.start(lambda _: 1 / 0, print, lambda _: None)
    assert isinstance(reported.args[0], ZeroDivisionError)


def test_shutting_down_waits_for_a_job_to_clean_up(workers):
    cleaned = []

    def job(progress):
        try:
            until_cancelled(progress)
        finally:
            cleaned.append(True)

    workers.queue(job, print)
    workers.shut_down()
    assert cleaned
