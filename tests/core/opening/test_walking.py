"""Links, patterns, and names that are hard to print."""

import glob
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import npylens
from core.inputs import only, opened, save, save_picture, save_shards
from npylens.app import bars
from npylens.base.progress import Progress
from npylens.opening.walking import Walk, split_pattern
from support import assert_same, cli, needs_links, pictures, refusal

needs_any_name = pytest.mark.skipif(sys.platform != "linux", reason="needs any bytes in file names")
X = pictures(10, 2)
ESCAPE = "\x1b]0;title\x07\r\x9b"
LATIN = b"caf\xe9".decode(errors="surrogateescape")


@needs_links
@pytest.mark.parametrize("source", ["d", "d/**/*.npy", "d/**", "d/*/*.npy", "d/**/**/x_*"])
def test_a_link_loop_repeats_no_rows(source):
    save_shards([X[:5], X[5:]], "d/b/x_{}.npy")
    save("outside.npy", X)
    for link, target in ("b/here", "."), ("b/up", ".."), ("b/top", "../.."), ("alias", "b"):
        os.symlink(target, f"d/{link}")
    assert_same(only(source), X)
    assert opened(source)["x"].locate(0)[0] == os.path.abspath("d/b/x_0.npy")


@needs_links
def test_a_link_to_a_folder_elsewhere_is_followed():
    save_shards([X[:5], X[5:]], "elsewhere/x_{}.npy")
    os.mkdir("d")
    os.symlink("../elsewhere", "d/link")
    assert_same(only("d"), X)
    assert_same(only("d/**/*.npy"), X)


@pytest.mark.parametrize(
    "pattern",
    ["*", "**", "**/*.npy", "a/**/[12].npy", "*/b/?.npy", "a/*/1.npy", "a/../*/*", "[[]c]/*"],
)
def test_patterns_match_as_in_glob(pattern):
    for name in "1", "a/1", "a/2", "a/b/1", "a/b/33", "[c]/1", "a/.hidden/1", "a/.2":
        save(f"{name}.npy", X)
    root, steps = split_pattern(pattern)
    expected = filter(os.path.isfile, map(os.path.abspath, glob.glob(pattern, recursive=True)))
    assert sorted(Walk(root, Progress()).matches(steps)[0]) == sorted(expected)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Unix permissions")
@pytest.mark.parametrize("source", ["d", "d/b", "d/*/*.npy", "d/b/x.npy"])
def test_a_folder_that_cannot_be_read_is_named(source):
    save("d/a/x.npy", X)
    save("d/b/x.npy", X)
    os.chmod("d/b", 0)
    # Without its capabilities, root obeys permissions like anyone else.
    prefix = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    command = [*prefix, sys.executable, "-m", "npylens", "convert", source, "-o", "out"]
    message = subprocess.run(command, capture_output=True, text=True).stderr
    os.chmod("d/b", 0o700)
    assert "d/b" in message and "Check its permissions" in message


@needs_any_name
def test_names_that_are_not_utf_8_convert():
    for number, picture in enumerate(pictures(4, 4, 4)):
        save_picture(f"d/{[LATIN, 'tea'][number % 2]}/{LATIN}{number}.png", picture)
    save(f"e/{LATIN}.npy", X)
    Path(f"e/{LATIN}_labels.csv").write_bytes(b"kind\n" + b"1\n" * 10)
    for folder in "de":
        for command in ["info", "--json"], ["info"], ["stats"]:
            cli(*command, folder)
        for to in "npy", "tfrecord":
            cli("convert", folder, "--to", to, "-o", folder + to)
            npylens.verify(folder + to, values=True)
    assert opened("dnpy").entry("label").class_names == ("caf\\xe9", "tea")
    assert "Rename it" in refusal("convert", f"e/{LATIN}.npy", "-o", "out")
    assert "Rename it" in refusal("convert", "e", "--classes", f"kind=a,{LATIN}", "-o", "out")


@needs_any_name
def test_escape_codes_never_reach_the_terminal(monkeypatch):
    monkeypatch.setattr(bars, "_QUIET_SECONDS", -1)
    np.savez("a.npz", **{f"x{ESCAPE}": X, f"y{ESCAPE}": np.array([ESCAPE, "b"] * 5)})
    save_shards([X, X], f"d/{ESCAPE}x_{{}}.npy")
    Path(f"d/{ESCAPE}.doc").write_bytes(b"\0\1")
    printed = [
        cli("info", "a.npz::other", code=1),
        cli("info", f"missing{ESCAPE}", code=1),
        cli("verify", "a", ESCAPE, code=2),
        *(cli(command, source) for command in ("info", "stats") for source in ("a.npz", "d")),
        cli("convert", "d", "-o", f"out{ESCAPE}", "--dry-run"),
        cli("convert", "d", "-o", f"out{ESCAPE}"),
        cli("verify", f"out{ESCAPE}", "--values"),
    ]
    for text in map("".join, printed):
        assert "title" in text and not set(text) & set("\x1b\x07\x9b"), text
