"""The roles that an array could have, in words."""

from dataclasses import replace

from npylens.base.errors import NpylensError
from npylens.base.wording import counted
from npylens.data.column import Column
from npylens.data.guess import flat_pictures
from npylens.data.roles import Role, parse_role

_PLAIN = {"class": "Classes", "vector": "Numbers", "text": "Text", "other": "Other"}
_TAILS = "hw", "hwc", "chw"


def describe_role(role: Role, column: Column) -> str:
    if not role.pictorial:
        one_hot = role.kind == "class" and column.row_bytes > column.dtype.itemsize
        if column.dtype.names:
            return "Table of fields"
        return "Classes, one-hot" if one_hot else _PLAIN[role.kind]
    lengths = role.picture_shape(column)
    length = dict(zip(role.layout, lengths, strict=True))
    channels = length.get("c", 1)
    colours = {1: "grey", 3: "RGB", 4: "RGBA"}.get(channels, counted(channels, "channel"))
    words = ["mixed sizes" if column.varying else f"{length['h']:,}×{length['w']:,}"]
    if role.kind == "image" or channels > 1:
        colours = colours.replace("RGB", "BGR") if role.bgr else colours
        words[0] += (
            f" {colours}" if channels in (1, 3, 4) and not column.varying else f", {colours}"
        )
    if "c" in role.layout[:-1] and channels > 1:
        words.append("channels first")
    if extra := [str(n) for axis, n in zip(role.layout, lengths, strict=True) if axis == "t"]:
        words.append("×".join(extra) + " slices")
    noun = f"One {role.kind}" if role.single else f"{role.kind.capitalize()}s"
    return f"{noun}, {', '.join(words)}"


def role_choices(column: Column, current: Role) -> list[Role]:
    """Every likely reading of a column, the current one included."""
    pictures = flat_pictures(column.sample_shape[0]) if len(column.sample_shape) == 1 else []
    for single, shape in ((False, column.largest_shape), (True, column.shape)):
        layouts = [tail.rjust(len(shape), "t") for tail in _TAILS]
        layouts += ["hwt", "c" + "hw".rjust(len(shape) - 1, "t")]
        for layout in layouts:
            if len(layout) == len(shape) and not (single and len(shape) > 3):
                role = Role("image", layout, single=single)
                if "c" not in layout or shape[layout.index("c")] <= (4 if single else 512):
                    pictures.append(role)
    if current.pictorial:
        pictures.append(replace(current, kind="image", bgr=False))
    choices = []
    for role in pictures:
        place = role.layout.find("c")
        coloured = place >= 0 and role.picture_shape(column)[place] in (3, 4)
        choices += [role, replace(role, bgr=True)] if coloured else [role]
    shown = current if current.pictorial else next(iter(pictures), None)
    if shown:
        choices.append(replace(shown, kind="mask", bgr=False))
    choices += [Role("class"), Role("vector"), Role("text"), current]
    return [role for role in dict.fromkeys(choices) if role == current or _suits(role, column)]


def _suits(role: Role, column: Column) -> bool:
    if role.kind == "text":
        return column.dtype.kind in "SU"
    try:
        parse_role(str(role), "", column)
    except NpylensError:
        return False
    return True
