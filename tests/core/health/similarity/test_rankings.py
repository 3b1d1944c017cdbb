import io
import json
import os
import re
import shlex
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits

import npylens
from npylens.app.similar import Asked, survey_of
from npylens.base.errors import Cancelled
from npylens.base.progress import Progress
from npylens.cli import main
from npylens.health.similarity import layout, pixels
from npylens.steps.rows import Drop
from npylens_resources import SAMPLE

RANKED = {"near_duplicate", "near_leak", "suspect_label", "outlier"}


def clouds(count, side=32, seed=0):
    noise = np.random.default_rng(seed).normal(size=(count, side, side, 3))
    smooth = gaussian_filter(noise, (0, side / 16, side / 16, 0))
    return (128 + 45 * smooth / smooth.std()).clip(0, 255).astype(np.uint8)


def blobs(count, classes=4, width=12):
    random = np.random.default_rng(0)
    y = np.arange(count) % classes
    return random.normal(size=(classes, width))[y] * 3 + random.normal(size=(count, width)), y


def fashion():
    data = npylens.open(*map(str, sorted(SAMPLE.glob("*.np*"))))
    return sorted((data[name][:] for name in data), key=lambda values: -values.ndim)


def checked(source, **options):
    data = source if isinstance(source, npylens.Dataset) else npylens.open(source)
    found = npylens.check(data, similar=True, scores="scores.npz", most_rows=None, **options)
    with np.load("scores.npz") as scores:
        return {f["kind"]: f for f in found["findings"] if f["kind"] in RANKED}, dict(scores)


def recompressed(picture):
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "JPEG", quality=50)
    return np.asarray(Image.open(file))


def test_altered_copies_are_traced_to_their_originals_and_nothing_else_is():
    x = clouds(200)
    copies = [
        recompressed(x[3]),
        np.asarray(Image.fromarray(x[10]).resize((16, 16)).resize((32, 32))),
        x[20] // 2,
        np.roll(x[30], 1, axis=1),
        x[40][:, ::-1],
        x[3],
    ]
    found, scores = checked({"x": np.concatenate([x, copies])})
    assert scores["near_duplicate_partner"][201:].tolist() == [10, 20, 30, 40, 3]
    groups = dict(zip(*(found["near_duplicate"][key] for key in ("rows", "groups")), strict=True))
    firsts = {200: 3, 201: 10, 202: 20, 203: 30, 204: 40, 205: 3}
    assert groups == firsts | {first: first for first in firsts.values()}
    assert found["near_duplicate"]["scores"][0] == 1


def test_clean_data_gives_no_ranked_finding_and_none_come_unasked():
    x, y = blobs(600)
    assert not checked({"x": x, "y": y})[0] and not checked({"x": clouds(200)})[0]
    assert "near_duplicate" not in checked({"x": x[:, :2]})[0]
    plain = npylens.check(npylens.open({"x": clouds(20)[[0, *range(20)]]}))
    assert not RANKED & {finding["kind"] for finding in plain["findings"]}


def test_leaks_are_found_across_sizes_layouts_and_value_ranges():
    train = clouds(100, 64)
    small = [np.asarray(Image.fromarray(each).resize((32, 32))) for each in train[[7, 50]]]
    test = np.concatenate([clouds(30, seed=1), small]).transpose(0, 3, 1, 2) / 255
    found, scores = checked({"x": test}, against=npylens.open({"x": train}))
    leaks = found["near_leak"]
    assert sorted(zip(leaks["rows"], leaks["partners"], strict=True)) == [(30, 7), (31, 50)]
    assert (scores["near_leak_partner"] >= 0).all()


def test_splits_are_scored_in_order_and_only_training_leaks_are_dropped():
    train, test = clouds(80), clouds(40, seed=1)
    test[5], train[70] = train[9] // 2, train[2][:, ::-1]
    data = npylens.open({"x_train": train, "x_test": test})
    found, scores = checked(data)
    leak = found["near_leak"]
    assert (leak["split"], leak["rows"], leak["partners"]) == ("train", [9], [5])
    assert scores["near_leak_partner"][[9, 85]].tolist() == [85, 9]
    kept = npylens.apply(data, [Drop(["near_duplicate", "near_leak"])])
    assert np.array_equal(kept.split("train")["x"][:], np.delete(train, [9, 70], axis=0))
    assert np.array_equal(kept.split("test")["x"][:], test)


def test_dropping_follows_the_embedding_and_the_cut_of_the_check(capsys, monkeypatch):
    x, e = clouds(60), blobs(60, 1, 30)[0]
    x[50], e[40], e[41] = x[1], e[2], e[3] + 0.3
    np.savez("d.npz", x=x, e=e)

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["npylens", *arguments])
        with suppress(SystemExit):
            main()
        said = capsys.readouterr()
        assert "npylens:" not in said.err
        return said.out

    for options, dropped in (
        ({}, [50]),
        ({"embedding": "e"}, [40, 41]),
        ({"embedding": "e", "cut": 0.95}, [40]),
    ):
        expected, data = np.delete(x, dropped, axis=0), npylens.open("d.npz")
        found = checked(data, **options)[0]["near_duplicate"]
        assert sorted(set(found["rows"]) - set(found["groups"])) == dropped
        kept = npylens.apply(data, [Drop(["near_duplicate"], **options)])
        assert np.array_equal(kept["x"][:], expected)
        said = run("check", "d.npz", "--similar", *(f"--{k}={v}" for k, v in options.items()))
        fix = shlex.split(re.search("convert with (--drop near_duplicate.*)", said)[1])
        run(
            "convert",
            "d.npz",
            "--columns=x",
            *fix,
            "--overwrite",
            "-o",
            "a.npy",
            "--save-recipe",
            "r.json",
        )
        run("run", "r.json", "-o", "b.npy")
        for name in "a.npy", "b.npy":
            assert np.array_equal(np.load(name), expected)
            os.remove(name)


def test_predictions_are_not_compared_when_look_alikes_are_dropped():
    x, y = blobs(60, 3, 30)
    x[40] = x[1]
    chances = np.random.default_rng(0).dirichlet(np.ones(30), 60)
    kept = npylens.apply(
        npylens.open({"x": x, "y": y, "probs": chances}), [Drop(["near_duplicate"])]
    )
    assert np.array_equal(kept["x"][:], np.delete(x, 40, axis=0))


def test_a_recipe_finds_the_folder_of_a_model_beside_it(tmp_path):
    (tmp_path / "mine").mkdir()
    for given, meant in ("mine", tmp_path / "mine"), ("maker/model", "maker/model"):
        step = Drop(["near_leak"], embedding=f"hf:{given}")
        assert step.anchored(str(tmp_path)).embedding == f"hf:{meant}"


def test_photos_of_different_sizes_are_compared():
    for number, picture in enumerate(clouds(30, 160)):
        Path(f"photos/{number % 2}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).resize((160 + number, 140)).save(
            f"photos/{number % 2}/{number:02}.jpg"
        )
    Image.open("photos/0/00.jpg").resize((60, 50)).save("photos/1/99.png")
    assert sorted(checked("photos")[0]["near_duplicate"]["rows"]) == [0, 30]


def test_planted_labels_and_a_stranger_come_first_among_real_pictures():
    x, y = fashion()
    random, noisy = np.random.default_rng(0), y.copy()
    wrong = random.choice(999, 30, replace=False)
    noisy[wrong] = (y[wrong] + random.integers(1, 10, 30)) % 10
    x[999] = random.integers(0, 256, x[999].shape)
    _, scores = checked({"x": x, "y": noisy})
    assert np.isin(np.argsort(-scores["suspect_label"])[:30], wrong).sum() >= 20
    assert (scores["suggested"][wrong] == y[wrong]).mean() > 0.7
    assert scores["outlier"].argmax() == 999


def test_strangers_among_clothes_come_first_though_they_resemble_each_other():
    x, y = fashion()
    random = np.random.default_rng(0)
    written = (load_digits().images[:10] * 255 / 16).astype(np.uint8)
    digits = [np.pad(Image.fromarray(each).resize((20, 20)), 4) for each in written]
    noise, blanks = random.integers(0, 256, (8, 28, 28)), np.full((25, 28, 28), 200)
    strangers = np.concatenate([digits, noise, 255 - x[:8], blanks]).astype(np.uint8)
    labels = np.append(y, random.integers(0, 10, len(strangers)))
    found, scores = checked({"x": np.concatenate([x, strangers]), "y": labels})
    assert scores["outlier"][len(x) :].min() > np.quantile(scores["outlier"][: len(x)], 0.99)
    assert min(found["outlier"]["rows"][:40]) >= len(x)


def test_odd_rows_of_a_table_come_first():
    random = np.random.default_rng(0)
    x = random.normal(size=(2500, 3)) @ random.normal(size=(3, 12))
    x = np.exp(0.3 * x + random.normal(0, 0.03, x.shape))
    x[:40, 2] = -999
    x[40, 2] *= 10
    # Each of these values is usual, but not beside the others.
    x[41:44] = np.quantile(x, [0.1, 0.9], axis=0)[random.integers(0, 2, (3, 12)), np.arange(12)]
    found, _ = checked({"x": x})
    assert sorted(found["outlier"]["rows"][:44]) == list(range(44))


def test_a_rare_class_is_no_outlier_but_as_many_strays_are():
    x, y = blobs(600)
    x[:18] = np.random.default_rng(1).normal(12, 1, (18, 12))
    assert sorted(checked({"x": x, "y": y})[0]["outlier"]["rows"]) == list(range(18))
    y[:18] = 4
    assert "outlier" not in checked({"x": x, "y": y})[0]


def test_a_table_is_scaled_and_keeps_its_label_and_id_out():
    x, y = blobs(400)
    x[:, 0] *= 1e6
    x[399], x[5, 3], x[17, 4] = x[3] * 1.001, np.nan, 80
    names = np.array(["a", "b", "c", "d"])[y]
    names[8], names[9] = "c", ""
    lines = [f"{n},{','.join(map(str, row))},{names[n]}" for n, row in enumerate(x)]
    Path("t.csv").write_text("\n".join([f"id,{','.join('abcdefghijkl')},label", *lines]))
    found, _ = checked("t.csv")
    assert sorted(found["near_duplicate"]["rows"]) == [3, 399]
    assert (found["suspect_label"]["rows"], found["suspect_label"]["suggested"]) == ([8], ["a"])
    assert found["outlier"]["rows"][0] == 17


def test_a_text_with_a_typo_is_a_look_alike():
    random = np.random.default_rng(0)
    texts = ["".join(random.choice(list("abcdefghijklm   "), 120)) for _ in range(100)]
    texts.append(texts[4][:50] + texts[4][51:])
    assert sorted(checked({"text": np.array(texts)})[0]["near_duplicate"]["rows"]) == [4, 100]


@pytest.mark.parametrize("width", [12, 200])
def test_the_index_of_many_rows_agrees_with_exact_distances(width):
    x, _ = blobs(3200, 40, width)
    x[7] = x[3000]
    _, scores = checked({"e": x, "x": np.zeros((3200, 2))}, embedding="e")
    apart = cdist(x[:300], x)
    apart[np.arange(300), np.arange(300)] = np.inf
    assert (scores["neighbours"][:300] == apart.argmin(axis=1)[:, None]).any(axis=1).mean() > 0.97
    assert scores["near_duplicate"][7] > 0.9999 and scores["near_duplicate_partner"][7] == 3000


def test_many_classes_are_judged_by_neighbours_alone():
    x, y = blobs(2500, 250)
    y[0] = 9
    found, _ = checked(npylens.open({"x": x, "y": y}, role={"y": "class"}))
    assert (found["suspect_label"]["rows"], found["suspect_label"]["suggested"]) == ([0], [0])


@pytest.mark.parametrize("form", [lambda p: p, np.log, lambda p: p.argmax(axis=1)])
def test_own_predictions_judge_the_labels(form):
    x, y = blobs(100)
    chances = np.eye(4)[y] * 0.996 + 0.001
    chances[6] = chances[7]
    found, _ = checked({"x": x, "y": y, "mine": form(chances)}, predictions="mine")
    assert (found["suspect_label"]["rows"], found["suspect_label"]["suggested"]) == ([6], [3])


@pytest.mark.parametrize("rows", [1, 2, 9])
def test_few_or_blank_rows_get_finite_scores(rows):
    for x in clouds(rows), np.full((rows, 16, 16, 3), 7, np.uint8), np.ones((rows, 5)):
        found, scores = checked({"x": x, "y": np.arange(rows) % 2}, map=rows < 5)
        assert all(len(each) == rows and np.isfinite(each).all() for each in scores.values())
        assert x.ndim == 2 or "near_duplicate" not in found


def test_the_embedding_is_made_once_and_again_when_its_source_changes(monkeypatch):
    made, sketches = [], pixels.sketches
    monkeypatch.setattr(pixels, "sketches", lambda squares: made.append(1) or sketches(squares))
    x = clouds(40)
    np.save("x.npy", x)
    checked("x.npy"), checked("x.npy")
    assert len(made) == 1
    checked({"x": x})
    x[21] = x[2]
    np.save("x.npy", x)
    for source in "x.npy", {"x": x}:
        assert sorted(checked(source)[0]["near_duplicate"]["rows"]) == [2, 21]


def test_cancelling_leaves_nothing_in_the_cache():
    progress = Progress(lambda status: status.done and progress.cancel())
    with pytest.raises(Cancelled):
        survey_of(npylens.open({"x": clouds(40)}), Asked(), progress)
    assert not [path for path in Path(os.environ["XDG_CACHE_HOME"]).rglob("*") if path.is_file()]


def test_the_map_places_rows_outside_its_sample_with_their_class(monkeypatch):
    monkeypatch.setattr(layout, "MOST_FITTED_ROWS", 120)
    x, y = blobs(500)
    places = checked({"x": x}, map=True)[1]["map"]
    assert (y[cdist(places, places).argsort(axis=1)[:, 1:6]] == y[:, None]).mean() > 0.97


def test_the_command_line_gives_what_python_gives(capsys, monkeypatch):
    x = clouds(40)
    np.save("x.npy", np.concatenate([x, x[:1] // 2]))

    def printed(*options):
        monkeypatch.setattr("sys.argv", ["npylens", "check", "x.npy", *options])
        with suppress(SystemExit):
            main()
        return capsys.readouterr()

    document = json.loads(printed("--similar", "--json").out)
    assert document == npylens.check(npylens.open("x.npy"), similar=True)
    assert "--drop near_duplicate" in printed("--similar").out
    assert "needs --similar" in printed("--scores=s.npz").err


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"cut": 0}, "above 0 and up to 1"),
        ({"embedding": "y"}, "needs a vector"),
        ({"embedding": "hf:any"}, "pictures or text"),
        ({"scores": "x.npy"}, "one of the inputs"),
        ({"scores": "mine.npz"}, "left alone"),
        ({"against": {"x": clouds(5)}}, "counterpart"),
    ],
)
def test_refusals_say_why(options, reason):
    x, y = blobs(40)
    np.save("x.npy", x), np.savez("mine.npz", outlier=y)
    options = {key: npylens.open(v) if key == "against" else v for key, v in options.items()}
    with pytest.raises(npylens.NpylensError, match=reason):
        npylens.check(npylens.open({"x": "x.npy", "y": y}), similar=True, **options)


def test_a_real_model_tells_classes_apart_by_name_and_from_a_folder(tmp_path_factory):
    import transformers  # noqa: F401  Where it is missing, the download is spared.
    from huggingface_hub import snapshot_download

    name = "facebook/dinov2-small"
    folder = snapshot_download(name, allow_patterns=["*.json", "*.safetensors"])
    x, y = fashion()
    rows = np.concatenate([np.flatnonzero(y == label)[:6] for label in (1, 7, 8)])
    scores = checked({"x": x[rows]}, embedding=f"hf:{name}")[1]
    assert (y[rows][scores["neighbours"][:, 0]] == y[rows]).mean() > 0.9
    again = checked({"x": x[rows] / 255}, embedding=f"hf:{folder}")[1]
    assert np.allclose(again["outlier"], scores["outlier"], atol=0.03)
    with pytest.raises(npylens.NpylensError, match="Cannot embed x with the model"):
        checked({"x": x[rows]}, embedding=f"hf:{tmp_path_factory.mktemp('empty')}")


def test_a_real_text_model_pairs_sentences_that_share_no_word():
    pairs = [
        ("The puppy chased a ball", "A young dog ran after his toy"),
        ("Shares fell sharply today", "The stock market crashed"),
        ("Bake the loaf for an hour", "Put bread in a hot oven"),
        ("It will rain tomorrow", "Showers are forecast " + "and wet weather " * 200),
    ]
    texts = np.array([*(text for pair in pairs for text in pair), ""])
    model = "hf:sentence-transformers/all-MiniLM-L6-v2"
    scores = checked(npylens.open({"text": texts}, role={"text": "text"}), embedding=model)[1]
    assert scores["neighbours"][:8, 0].tolist() == [1, 0, 3, 2, 5, 4, 7, 6]
    with pytest.raises(npylens.NpylensError, match="a model for pictures"):
        checked({"x": clouds(3)}, embedding=model)
