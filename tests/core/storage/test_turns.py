from types import SimpleNamespace

import pytest

from npylens.base import turns


@pytest.fixture
def clock(monkeypatch):
    now = SimpleNamespace(wall=100.0, worked=0.0)
    times = SimpleNamespace(perf_counter=lambda: now.wall, thread_time=lambda: now.worked)
    monkeypatch.setattr(turns, "time", times)
    return now


def is_exclusive(shared):
    with shared.taken():
        return shared._lock.locked()


def test_cached_reads_take_turns_and_those_from_disk_do_not_for_a_while(clock):
    shared = turns.Turns()
    with shared.taken():
        clock.wall, clock.worked = 101, 0.9
    assert is_exclusive(shared)
    with shared.taken():
        clock.wall, clock.worked = 102, 1
    assert not is_exclusive(shared)
    clock.wall = 200
    assert is_exclusive(shared)


def test_a_turn_that_never_ends_holds_nobody_up(clock, monkeypatch):
    monkeypatch.setattr(turns, "_PATIENCE_SECONDS", 0.001)
    shared = turns.Turns()
    with shared.taken(), shared.taken():
        pass
    assert not is_exclusive(shared)


def test_a_failed_read_ends_its_turn(clock):
    shared = turns.Turns()
    with pytest.raises(OSError, match="gone"), shared.taken():
        raise OSError("gone")
    assert not shared._lock.locked()
