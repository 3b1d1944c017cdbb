import numpy as np

from core.inputs import notes, only, opened, refusal, save
from support import assert_same, cli

VALUES = np.array([[0, -1.5, 3 * 2.0**100], [np.inf, np.nan, 2.0**-130]], "f4")


def as_bfloat16(values):
    import ml_dtypes

    return values.astype(ml_dtypes.bfloat16)


def test_opaque_values_are_named_and_can_be_read():
    save("x.npy", as_bfloat16(VALUES))
    assert opened("x.npy")["x"].dtype == "V2" and "--raw bfloat16" in notes(opened("x.npy"))
    for raw in "bfloat16", "BFloat16:3":
        assert_same(only("x.npy", raw=raw), VALUES)
    assert not opened("x.npy", raw="bfloat16").notes
    refusal("--raw bfloat16:4 needs", "x.npy", raw="bfloat16:4")


def test_a_dump_without_a_header():
    as_bfloat16(VALUES).tofile("x.bin")
    cli("convert", "x.bin", "--raw", "bfloat16:3", "-o", "out.npy")
    assert_same(np.load("out.npy"), VALUES)
    refusal("of 4 bfloat16 rows.*these fit: bfloat16:2", "x.bin", raw="bfloat16:4")


def test_other_values_are_never_taken_for_it():
    save("x.npy", VALUES.view("u2"))
    refusal("--raw bfloat16 needs", "x.npy", raw="bfloat16")
