"""A table has no checksum, so damage may change the rows that it hits, but never the others."""

import random
from pathlib import Path

import pytest

from core.inputs import opened
from npylens import NpylensError
from npylens.formats.table import body, plain

WORDS = ["chat", "bête", "chien"]
TABLES = {
    "plain.csv": ("n,x\n", "{n},{n}.5\n", "utf-8", {}),
    "quoted.csv": ("n,word,x\n", '{n},"{word}, ""so""",{n}.5\n', "utf-8-sig", {}),
    "excel.csv": ("Title;;\r\nn;word;x\r\n", "{n};{word};{n},5\r\n", "cp1252", {}),
    "wide.tsv": ("n\tword\n", "{n}\t{word}\n", "utf-16", {}),
    "list.txt": ("", "{n} {word}\n", "utf-8", {}),
    "lists.csv": ("n,v,w\n", "{n},{n} 2 3,{word} a\n", "utf-8", {"v": "numbers", "w": "labels"}),
}
ROWS = 40
TRIES = 30


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(body, "_FEWEST_CHARACTERS", 300)
    monkeypatch.setattr(body, "_CHARACTERS_A_COLUMN", 1)
    monkeypatch.setattr(plain, "_BLOCK", 100)


def lines_of(name):
    top, row = TABLES[name][:2]
    return [top, *(row.format(n=100 + n, word=WORDS[n % 3]) for n in range(ROWS))]


def first_column(name, number, content):
    """As text, since damage can turn it into that. None if the table is refused."""
    Path(f"{number}{name}").write_bytes(content)
    try:
        data = opened(f"{number}{name}", cells=TABLES[name][3])
        data.require_paired()
        first, *_ = [data[column][:] for column in data]
    except NpylensError:
        return None
    return [str(value).removesuffix(".0") for value in first.tolist()]


@pytest.mark.parametrize("name", TABLES)
def test_a_cut_table_keeps_its_whole_rows_or_is_refused(name):
    chance, encoding, lines = random.Random(name), TABLES[name][2], lines_of(name)
    sound, ids = "".join(lines).encode(encoding), [str(100 + n) for n in range(ROWS)]
    assert first_column(name, "sound", sound) == ids
    for number in range(TRIES):
        whole = chance.randrange(3, ROWS)
        start, end = (len("".join(lines[: whole + n]).encode(encoding)) for n in (1, 2))
        read = first_column(name, number, sound[: chance.randrange(start, end)])
        assert read is None or read in (ids[:whole], ids[: whole + 1])


@pytest.mark.parametrize("name", TABLES)
def test_damage_to_one_row_leaves_the_others_or_is_refused(name):
    chance, encoding, lines = random.Random(name), TABLES[name][2], lines_of(name)
    ids, accepted = [str(100 + n) for n in range(ROWS)], 0
    for number in range(TRIES):
        row = chance.randrange(3, ROWS - 1)
        at = chance.randrange(len(lines[row + 1]) - 2)
        hit = lines[row + 1][:at] + chance.choice('\0\r\n\t ",;x9é') + lines[row + 1][at + 1 :]
        text = "".join([*lines[: row + 1], hit, *lines[row + 2 :]])
        if read := first_column(name, number, text.encode(encoding)):
            accepted += 1
            kept = [cell.split()[0] for cell in read[:row] + read[row + 1 - ROWS :]]
            assert kept == ids[:row] + ids[row + 1 :], hit
    assert accepted


@pytest.mark.parametrize("name", TABLES)
def test_any_bytes_give_columns_or_a_refusal(name):
    chance, sound = random.Random(name), "".join(lines_of(name)[:6]).encode(TABLES[name][2])
    outcomes = set()
    for number in range(TRIES):
        content = bytearray(sound[: chance.choice([None, chance.randrange(1, len(sound))])])
        for _ in range(chance.randrange(4)):
            content[chance.randrange(len(content))] = chance.choice(b'\0\r\n\x1a\x1f ",;#\x81\xff7')
        outcomes.add(first_column(name, number, content) is None)
    assert outcomes == {True, False}
