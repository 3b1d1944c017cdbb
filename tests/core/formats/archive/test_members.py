"""An archive opens as the folder that it holds."""

import io
import os
import pickle
import tarfile
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import npylens
from core.archive_files import KINDS, gzipped, npy, pack, png
from core.array_files import try_damage, write_hdf5, write_idx, write_mat, write_zarr
from core.inputs import cut, flip, notes, only, opened, refusal, save, save_picture
from npylens.base import limits
from npylens.base.errors import ChangedOnDisk
from npylens.formats.archive import members
from npylens.storage import cache, zipped
from npylens.storage.files import release_files
from support import assert_same, cli, contents, pictures, saved

X, Y = pictures(12, 9, 8, 3), np.arange(12) % 3
ANIMALS = "cat", "dog", "émeu"
LAYOUTS = {}


def layout(function):
    LAYOUTS[function.__name__] = function
    return function


@layout
def class_folders():
    for row, image in enumerate(X):
        save_picture(f"data/{ANIMALS[Y[row]]}/{row}.{'png' if row % 2 else 'jpg'}", image)
    Path("data/cat/.DS_Store").write_bytes(b"\0\0\0\1Bud1")


@layout
def splits_of_class_folders():
    for row, image in enumerate(X):
        save_picture(f"data/{'train' if row < 9 else 'test'}/{ANIMALS[Y[row]]}/{row}.png", image)


@layout
def pictures_and_masks():
    for row, image in enumerate(X):
        save_picture(f"data/images/{row}.tif", image)
        save_picture(f"data/masks/{row}_mask.png", image[..., 0] % 2)


@layout
def pictures_and_a_table():
    for row, image in enumerate(X):
        save_picture(f"data/photos/p{row}.png", image)
    lines = [f"p{row},{Y[row]}" for row in reversed(range(12))]
    Path("data/labels.csv").write_text("\n".join(["id,label", *lines]))
    return {"id": "id"}


@layout
def tables():
    os.mkdir("data")
    Path("data/train.csv").write_text("size;kind\n1,5;é\n2,5;b\n", "utf-8-sig")
    Path("data/test.csv").write_text("size;kind\n3,5;c\n4,5;d\n", "utf-16")


@layout
def shards():
    for number in range(3):
        save(f"data/x_{number}.npy", X[4 * number :][:4])
        gzipped(f"data/y_{number}.npy.gz", npy(Y[4 * number :][:4]))


@layout
def other_formats():
    write_hdf5("data/a.h5", {"h": X}, compression="gzip")
    write_mat("data/b.mat", {"m": X[:, 0, :, 0]}, "7")
    write_idx("data/c-idx1-ubyte.gz", Y.astype(np.uint8))
    write_zarr("data/d.zarr", X, chunks=(5, 9, 8, 3))


@layout
def npz_and_records():
    npylens.convert({"n": saved(n=Y)[0]}, "records", to="tfrecord", gzip=True)
    os.mkdir("data")
    next(Path("records").glob("*.tfrecord*")).rename("data/a.tfrecord")
    np.savez_compressed("data/b.npz", x=X)


@layout
def pickles():
    os.mkdir("data")
    Path("data/batch.pkl").write_bytes(pickle.dumps({"x": X, "y": Y.tolist()}))
    return {"trust_pickle": True}


def facts(data):
    return data.splits, {
        name: (data[name][:].tolist(), data.entry(name).role, data.entry(name).class_names)
        for name in data
    }


@pytest.mark.parametrize("name", LAYOUTS)
def test_an_archive_gives_what_its_folder_gives(name):
    options = LAYOUTS[name]() or {}
    expected = facts(opened("data", **options))
    for kind in KINDS[1::2] if name == "pickles" else KINDS:
        data = opened(pack(f"packed/{kind}", "data"), **options)
        assert facts(data) == expected, kind
        assert [file.path for file in data.files] == [os.path.abspath(f"packed/{kind}")]
    assert set(os.listdir("packed")) <= set(KINDS)


@pytest.mark.parametrize("kind", KINDS)
def test_paths_and_patterns_lead_into_an_archive(kind):
    pack(kind, {"d/x_0.npy": npy(X[:5]), "d/x_1.npy": npy(X[5:]), "e/y.npy": npy(Y)})
    assert_same(only(f"{kind}/d"), X)
    assert_same(only(f"{kind}/*/x_*.npy"), X)
    assert_same(only(f"{kind}/d/x_1.npy::0"), X[5:, ..., 0])
    assert_same(only(f"{kind}::y"), Y)
    assert_same(only(f"{kind}/d/x_0.npy", f"{kind}/d/x_1.npy"), X)
    refusal("holds no d.z.npy", f"{kind}/d/z.npy")


def test_archives_as_splits_and_as_classes():
    for split, rows in ("train", range(9)), ("test", range(9, 12)):
        pack(f"splits/{split}.zip", {f"{split}/{ANIMALS[Y[n]]}/{n}.png": png(X[n]) for n in rows})
    for sources in ["splits"], ["splits/train.zip", "splits/test.zip"]:
        data = opened(*sources)
        assert data.splits == {"train": range(9), "test": range(9, 12)}
        assert_same(data.split("test")["image"][:], X[9:])
    for number, animal in enumerate(ANIMALS):
        pack(f"classes/{animal}.tar", {f"{n}.png": png(X[n]) for n in range(number, 12, 3)})
    assert opened(pack("nested.tar", "classes")).entry("label").class_names == ANIMALS


def test_numbered_archives_are_parts_of_one_folder_unless_they_are_classes():
    for part in 0, 1:
        rows = range(6 * part, 6 * part + 6)
        pack(f"parts/d-{part}.zip", {f"pets/{ANIMALS[Y[n]]}/{n}.png": png(X[n]) for n in rows})
        pack(f"digits/{part}.zip", {f"png/{n}.png": png(X[n]) for n in rows})
    data = opened("parts")
    assert data.entry("label").class_names == ANIMALS and "as parts" in str(data.guesses)
    labels = {
        image.tobytes(): y for image, y in zip(data["parts"][:], data["label"][:], strict=True)
    }
    assert [labels[image.tobytes()] for image in X] == Y.tolist()
    assert len(opened("parts", folders="classes").entry("label").class_names) == 6
    assert opened("digits").entry("label").class_names == ("0", "1")


def test_a_table_beside_an_archive_is_joined_to_it_on_request():
    pictures_and_a_table()
    pack("download/photos.zip", "data/photos")
    os.rename("data/labels.csv", "download/labels.csv")
    assert "open it by its name" in notes(opened("download"))
    data = opened("download", id="id")
    order = [int(name[1:]) for name in data["id"][:]]
    assert_same(data["photos"][:], X[order])


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "is empty"), (b"<html>403</html>", "is a web page"), (bytes(99), "does not begin as")],
)
def test_a_failed_download_is_never_left_out(content, cause):
    pack("d/train.zip", {"train/x.npy": npy(X)})
    Path("d/test.zip").write_bytes(content)
    refusal(f"test.zip {cause}", "d")


@pytest.mark.parametrize("version", [2, 3])
def test_a_zarr_zip_store(version):
    import zarr

    with zarr.storage.ZipStore("a.zarr.zip", mode="w") as store:
        group = zarr.create_group(store, zarr_format=version)
        group.create_array("x", data=X, chunks=(5, 9, 8, 3))
        group.create_array("y", data=Y)
    assert_same(opened("a.zarr.zip")["x"][:], X)
    assert_same(only("a.zarr.zip::y"), Y)
    assert_same(only("a.zarr.zip/y"), Y)


def test_a_download_beside_its_unpacked_copy_is_not_read_twice():
    class_folders()
    pack("data/data.zip", "data")
    assert len(opened("data")["data"]) == 12 and "data.zip" in notes(opened("data"))


def test_an_npz_named_zip_is_still_an_npz():
    with open("a.zip", "wb") as file:
        np.savez(file, x=X, y=Y)
    assert_same(only("a.zip::x"), X)


@pytest.mark.parametrize("form", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_long_names_in_every_form_of_tar(form):
    names = ["ü" * 40 + "/" + "a" * 60, "ü" * 40 + "/" + "b" * 60]
    pack("a.tar", {f"{names[n // 6]}/{n}.png": png(X[n]) for n in range(12)}, format=form)
    data = opened("a.tar")
    assert data.entry("label").class_names == ("a" * 60, "b" * 60)
    assert_same(data["ü" * 40][:], X)


def test_names_and_links_lead_nowhere_outside():
    save("secret.npy", X)
    with tarfile.open("a.tar", "w") as archive:
        for name in "../../x.npy", "/y.npy":
            info = tarfile.TarInfo(name)
            info.size = len(npy(Y))
            archive.addfile(info, io.BytesIO(npy(Y)))
        for name, target in ("out.npy", os.path.abspath("secret.npy")), ("z.npy", "y.npy"):
            info = tarfile.TarInfo(name)
            info.type, info.linkname = tarfile.SYMTYPE, target
            archive.addfile(info)
    data = opened("a.tar")
    assert {name: data[name][:].tolist() for name in data} == dict.fromkeys("xyz", Y.tolist())
    assert "1 link" in notes(data)


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_the_last_member_of_a_name_counts():
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("d/x.npy", npy(Y))
        archive.writestr("d/x.npy", npy(X))
    assert_same(only("a.zip"), X)
    assert "several files of one name" in notes(opened("a.zip"))


@pytest.mark.parametrize("kind", ["a.tar", "a.tar.gz"])
def test_a_cut_off_tar_gives_its_whole_files_only_on_request(kind):
    images = pictures(12, 40, 40, 3)
    pack(kind, {f"{n}.png": png(image) for n, image in enumerate(images)})
    cut(kind, os.path.getsize(kind) // 2)
    refusal(r"is cut off: it breaks off after \d whole files.*--salvage", kind)
    kept = only(kind, salvage=True)
    assert 4 < len(kept) < 8
    assert_same(kept, images[: len(kept)])


def test_a_tar_that_ends_between_two_members_is_cut_off():
    pack("a.tar", {f"{n}.npy": npy(Y) for n in range(3)})
    os.truncate("a.tar", 2048)
    refusal("cut off", "a.tar")
    os.truncate("a.tar", 2 << 20)
    refusal("filled up with zeros", "a.tar")


def test_zips_that_cannot_be_read():
    cut(pack("cut.zip", {"d/x.npy": npy(X)}), 30)
    refusal("cut.zip is a zip archive that is cut off", "cut.zip")
    with zipfile.ZipFile("b.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("d/x.npy", npy(X))
    refusal("another method than deflate. Unzip", "b.zip")
    flip(pack("c.zip", {"d/x.npy": npy(X)}), Path("c.zip").read_bytes().rindex(b"PK\1\2") + 8)
    refusal("encrypted", "c.zip")
    refusal("holds no arrays", pack("d.zip", {"a.md": b"\0", "b.md": b"\0"}))
    with zipfile.ZipFile("e.zip", "w") as archive:
        archive.writestr("d/x.npy", npy(X))
        archive.filelist.append(archive.filelist[0])
    refusal("members overlap", "e.zip")


@pytest.mark.parametrize("at_once", [0, 1 << 26])
@pytest.mark.parametrize("steps", [[], ["--shuffle"], ["--rows", "0:3"]])
def test_a_conversion_checks_the_checksum_of_a_member(steps, at_once, monkeypatch):
    monkeypatch.setattr(zipped, "_LARGEST_AT_ONCE", at_once)
    pack("stored.zip", {"d/x.npy": npy(pictures(40, 200, 200))})
    cli("convert", "stored.zip", *steps, "-o", "sound")
    flip("stored.zip", 1_000_000)
    assert "checksum is wrong" in cli("convert", "stored.zip", *steps, "-o", "out", code=1)[1]


def test_a_damaged_picture_is_named_by_its_path_in_the_zip():
    images = pictures(4, 40, 40, 3)
    for row, image in enumerate(images):
        save_picture(f"data/{row}.bmp", image)
    flip(pack("stored.zip", "data"), 8000)
    refusal(r"stored.zip.data.*1.bmp.*checksum is wrong.*--skip-bad", "stored.zip")
    assert_same(only("stored.zip", skip_bad=True), images[[0, 2, 3]])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", KINDS)
def test_seeded_damage(kind):
    pack(kind, {"d/x_0.npy": npy(X[:5]), "d/x_1.npy": npy(X[5:])})
    if kind == "a.tar":
        os.truncate(kind, 5632)
    try_damage(kind, kind, {"x": X}, kind != "a.tar", 150)


def test_no_damage_to_the_list_of_a_zip_loses_a_row_or_changes_its_class():
    pack("a.zip", {f"d/{ANIMALS[n % 2]}/{n}.png": png(X[n]) for n in range(4)})
    sound, expected = Path("a.zip").read_bytes(), facts(opened("a.zip"))
    for offset in range(sound.index(b"PK\1\2"), len(sound)):
        release_files()
        Path("a.zip").unlink()
        Path("a.zip").write_bytes(sound[:offset] + bytes([sound[offset] ^ 2]) + sound[offset + 1 :])
        with suppress(npylens.NpylensError):
            data = opened("a.zip")
            data.require_undamaged()
            assert facts(data) == expected, offset


def test_a_zip64_list_is_counted_too(monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 1)
    data = bytearray(Path(pack("a.zip", {f"d/{n}.npy": npy(Y) for n in range(3)})).read_bytes())
    data[-14:-10] = b"\xff" * 4
    Path("b.zip").write_bytes(data)
    assert_same(only("b.zip"), np.tile(Y, 3))
    data[data.index(b"PK\1\2") + 33] = 9  # The first member's comment takes in the others.
    Path("c.zip").write_bytes(data)
    refusal("cut off or damaged", "c.zip")


def test_limits(monkeypatch):
    name, data = "x.npy", npy(Y)
    for level in range(limits.ARCHIVE_DEPTH):
        name = pack(f"{level}.tar", {name: data})
        data = Path(name).read_bytes()
    assert_same(only(name), Y)
    refusal("archives deep", pack("deep.tar", {name: data}))
    refusal("past the limit", pack("long.zip", {"a/" * 70 + "x.npy": npy(Y)}))
    inner = Path(pack("inner.zip", {"d/x.npy": npy(np.zeros(4_000_000))})).read_bytes()
    refusal("expands to more than", pack("bomb.zip", {"inner.zip": inner}))
    monkeypatch.setattr(limits, "FILES", 5)
    for kind in KINDS:
        refusal("more than 5", pack(kind, {f"{n}.npy": npy(Y) for n in range(9)}))


def test_a_gzip_tar_in_disorder_goes_through_the_cache_or_is_refused(monkeypatch):
    monkeypatch.setattr(members, "_FEW_JUMPS", 2)
    monkeypatch.setattr(members, "_MOST_JUMPS", 4)
    backwards = {f"{n:02}.png": png(X[n]) for n in reversed(range(12))}
    assert_same(only(pack("a.tar.gz", backwards)), X)
    monkeypatch.setattr(cache, "MOST_BYTES", 1000)
    refusal("gunzip", pack("b.tar.gz", backwards))


@pytest.mark.parametrize("kind", KINDS)
def test_an_archive_that_is_saved_over_is_noticed(kind):
    column = opened(pack(kind, {"d/x.npy": npy(X)}))["x"]
    column[:]
    release_files()
    pack(kind, {"d/x.npy": npy(pictures(99, 9, 8, 3))})
    with pytest.raises(ChangedOnDisk, match="reload"):
        column[:]


@pytest.mark.parametrize("kind", KINDS)
def test_conversions_and_checks_are_those_of_the_folder(kind):
    splits_of_class_folders()
    save_picture("data/test/cat/copy.png", X[0])
    for source, output in ("data", "plain"), (pack(kind, "data"), "packed"):
        cli("convert", source, "--shuffle", "--to", "tfrecord", "--pictures", "keep", "-o", output)
        npylens.verify(output, values=True)
    records = [[v for k, v in contents(o).items() if ".tfrecord" in k] for o in ("plain", "packed")]
    assert records[0] == records[1] and len(records[0]) == 2
    assert "leak" in cli("check", kind, "--json")[0]
    assert cli("stats", kind, "--json")[0] == cli("stats", "data", "--json")[0]


@pytest.mark.parametrize("kind", KINDS)
def test_loaders_shuffle_the_rows_of_members(kind):
    data = npylens.open(pack(kind, {"d/x.npy": npy(X), "d/y.npy": npy(np.arange(12))}))
    batches = list(npylens.to_numpy(data, "x", "y", batch_size=5, shuffle=True))
    images, rows = map(np.concatenate, zip(*batches, strict=True))
    assert sorted(rows) == list(range(12)) != rows.tolist()
    assert_same(images, X[rows])
