import gzip
import json
import pickle
from pathlib import Path

import numpy as np
import pytest

from npylens.base.errors import Cancelled, NpylensError
from npylens.base.progress import Progress
from npylens.base.threads import Threads, Work
from npylens.data.column import InMemory
from npylens.health import DROPPABLE, KINDS, check, findings_json, rows_to_drop
from support import pictures

FASHION = Path("/usr/share/datasets/fashion-mnist").absolute()  # With its drive, under Wine.


@pytest.fixture(scope="module")
def fashion():
    if not FASHION.is_dir():
        pytest.skip("needs Debian's dataset-fashion-mnist")

    def load(name, header):
        content = gzip.decompress((FASHION / f"{name}-ubyte.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=header)

    return [
        {
            "x": load(f"{split}-images-idx3", 16).reshape(-1, 28, 28),
            "y": load(f"{split}-labels-idx1", 8),
        }
        for split in ("train", "t10k")
    ]


def test_fashion_mnist_raises_no_alarm(found, fashion):
    train, test = fashion
    assert found(**train, against=test) == found(**test, against=train) == {}
    assert found(x=test["x"].reshape(-1, 784) / 255, y=test["y"]) == {}
    assert found(x_train=train["x"], y_train=train["y"], x_test=test["x"], y_test=test["y"]) == {}


def test_faults_planted_in_fashion_mnist(rows_found, fashion):
    train, test = fashion
    x, y = train["x"] / np.float32(255), train["y"].copy()
    other = test["x"] / np.float32(255)
    x[59_000], y[59_000] = x[7], y[7]
    x[300], y[300] = x[20], (y[20] + 1) % 10
    x[41, 3, 3], x[500], x[12_345] = np.nan, 0, other[99]
    x[30_000:31_000] *= 255
    assert rows_found(x=x, y=y, against={"x": other}) == {
        "non_finite": [41],
        "leak": [12_345],
        "label_conflict": [20, 300],
        "duplicate": [7, 20, 300, 59_000],
        "constant": [500],
        "out_of_range": list(range(30_000, 31_000)),
    }


class Pickling(Threads):
    """Sends tasks as a cluster would."""

    def run(self, function, tasks, progress, file_of=None):
        return super().run(*pickle.loads(pickle.dumps((function, tasks))), progress)


class Counted(InMemory):
    rows_read = 0

    def read(self, rows):
        values = super().read(rows)
        self.rows_read += len(values)
        return values


@pytest.fixture
def faulty(dataset):
    x, y = pictures(140_000, 6, 6).astype(np.float32), np.arange(140_000) % 2
    x[[70_000, 139_000]], x[11], x[5, 0, 0], x[80_000] = x[2], x[10], np.nan, 9
    return dataset(x=Counted(x), y=Counted(y)), dataset(test=x[[100_000]].astype(np.uint8))


def test_results_do_not_depend_on_the_workers(faulty):
    data, other = faulty
    one, many = (check(data, Work(workers=w), other) for w in (Threads(1), Pickling(3)))
    assert len(one) == 5
    assert findings_json(one) == findings_json(many)


@pytest.mark.parametrize(
    ("kinds", "rows"),
    [
        ([], []),
        (["duplicate"], [11, 70_000, 139_000]),
        (["label_conflict"], [10, 11]),
        (["leak", "non_finite"], [5, 100_000]),
        (
            [kind for kind in DROPPABLE if not kind.startswith("near_")],
            [5, 10, 11, 70_000, 80_000, 100_000, 139_000],
        ),
    ],
)
def test_rows_to_drop(faulty, kinds, rows):
    data, other = faulty
    dropped = rows_to_drop(data, kinds, Work(), other)
    assert (dropped.tolist(), dropped.dtype) == (rows, np.int64)


def test_rows_are_read_once_and_only_when_needed(faulty):
    x, y = faulty[0]["x"], faulty[0]["y"]
    x.rows_read = y.rows_read = 0
    rows_to_drop(faulty[0], ["duplicate", "constant"], Work(workers=Threads(1)))
    assert len(x) < x.rows_read < len(x) + 10
    assert y.rows_read == 0


def test_kinds_that_cannot_be_dropped_are_refused(faulty):
    with pytest.raises(NpylensError, match=r"'imbalance'.*duplicate"):
        rows_to_drop(faulty[0], ["imbalance"], Work())
    with pytest.raises(NpylensError, match="against"):
        rows_to_drop(faulty[0], ["leak"], Work())


def test_cancelling_stops_the_reading(faulty):
    progress = Progress(lambda status: status.done and progress.cancel())
    with pytest.raises(Cancelled):
        check(faulty[0], Work(progress))
    assert faulty[0]["x"].rows_read < 70_000


def test_the_report_of_identical_rows_is_small(found):
    findings = list(found(x=pictures(1, 6, 6).repeat(200_000, axis=0)).values())
    text = json.dumps(findings_json(findings))
    (entry,) = json.loads(text)["findings"]
    assert (entry["count"], entry["rows"]) == (200_000, list(range(1000)))
    assert len(text) < 10_000
    assert len(findings_json(findings, None)["findings"][0]["rows"]) == 200_000


def test_unequal_columns_are_checked_apart(found):
    x = pictures(50, 8, 8)
    x[9] = x[1]
    findings = found(x=x, y=np.arange(49) % 2)
    assert list(findings) == ["unequal_length", "duplicate"]
    assert findings["duplicate"].fix is None


@pytest.mark.parametrize("shape", [(0,), (0, 8, 8), (5, 0), (1, 8, 8), (1,)])
@pytest.mark.parametrize("dtype", ["u1", "f4", "?", "c8", "U3", "M8[s]", "V4", "i2,f4"])
def test_too_little_to_judge(dataset, shape, dtype):
    x = np.zeros(shape, dtype)
    kinds = {finding.kind for finding in check(dataset(x=x), Work())}
    assert kinds <= ({"constant"} if x.size else set())


def test_every_kind_is_in_the_manual():
    manual = (Path(__file__).parents[3] / "docs" / "health.md").read_text("utf-8")
    assert [kind for kind in KINDS if f"| `{kind}` |" not in manual] == []


def test_the_fields_of_a_record_are_read_together(dataset):
    records = np.zeros(5000, [("inner", [("x", "f4", (6, 6))]), *((n, "f8") for n in "abcdef")])
    records["inner"]["x"] = pictures(5000, 6, 6)
    for seed, name in enumerate("abcdef"):
        records[name] = np.random.default_rng(seed).random(5000)
    records["e"][77], records["inner"]["x"][9] = np.nan, 0
    data = dataset(t=Counted(records))
    findings = [(f.kind, f.column, f.rows.tolist()) for f in check(data, Work(workers=Pickling()))]
    assert findings == [("non_finite", "t::e", [77]), ("constant", "t::inner::x", [9])]
    sizes = []
    check(data, Work(Progress(lambda status: sizes.append((status.done, status.total)))))
    assert sizes == [(0, records.nbytes), (records.nbytes, records.nbytes)]
