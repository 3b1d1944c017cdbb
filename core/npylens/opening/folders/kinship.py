"""Judges by a few of their files whether sets show the same samples, or different ones."""

from collections import Counter
from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import cached_property

import numpy as np

from npylens.data.column import Array
from npylens.formats.found import Probe
from npylens.opening.folders.looks import FEW_VALUES, Look, Looks
from npylens.opening.folders.name_pairs import Names, pair_names, spread

_PAIRS = 8
_MOST_COLOURS_OF_MASKS = 256
_ROUNDING = 0.04
# Names that share only their numbers are compared from the start of each set.
_LOOSE_NAMES = 100
# Of the sets that are looked at. More folders than twice this are classes.
MOST_SETS = 12
Pairs = Sequence[tuple[Look, Look]]


class Kin(Enum):
    """How the files of a set are related to those of the same names in another."""

    NO_NAMES = auto()
    UNRELATED = auto()
    HAS_MASKS = auto()
    """The other set holds its masks."""
    IS_MASK = auto()
    DEPTH = auto()
    SCENE = auto()
    FORM = auto()
    """They differ in size, colour or palette, as classes from different origins also may."""


CERTAIN = (Kin.HAS_MASKS, Kin.IS_MASK, Kin.DEPTH, Kin.SCENE)


class Files:
    """A candidate for a set."""

    def __init__(self, probes: Sequence[Probe]) -> None:
        self.probes = probes

    def __len__(self) -> int:
        return len(self.probes)

    @cached_property
    def names(self) -> Names:
        return Names([probe.file.path for probe in self.probes])

    @cached_property
    def first_names(self) -> Names:
        return Names([probe.file.path for probe in self.probes[:_LOOSE_NAMES]])


def kin_of(ours: Files, theirs: Files, looks: Looks, by_numbers: bool = False) -> Kin:
    """`by_numbers`: names that share only their numbers count as much as equal ones."""
    places = pair_names(ours.names, theirs.names)
    loosely = not (places >= 0).any()
    if loosely:
        places = pair_names(ours.first_names, theirs.first_names, loosely=True)
    rows = spread(np.flatnonzero(places >= 0).tolist(), _PAIRS)
    seen = [(looks.at(ours.probes[row]), looks.at(theirs.probes[places[row]])) for row in rows]
    pairs = [(one, other) for one, other in seen if one and other]
    if not pairs:
        return Kin.NO_NAMES
    kin = _kin_by_looks(pairs, arrays=not ours.probes[0].reader.file_a_row)
    return Kin.NO_NAMES if loosely and not by_numbers and kin not in CERTAIN else kin


def are_sets(
    candidates: Sequence[Files],
    looks: Looks,
    signs: Sequence[Kin] = tuple(Kin),
    by_numbers: bool = False,
) -> bool:
    """Whether they are views of the same samples rather than classes, going by these `signs`."""
    if not 2 <= len(candidates) <= 2 * MOST_SETS:
        return False
    largest = sorted(candidates, key=len, reverse=True)[:MOST_SETS]

    def kins_of(lead: Files) -> dict[Files, Kin]:
        return {each: kin_of(lead, each, looks, by_numbers) for each in largest if each is not lead}

    # The largest may be a set that nothing pairs with, such as test pictures without masks.
    for lead in largest[: min(len(largest) - 1, 2)]:
        kins = kins_of(lead)
        if pictures := next((each for each, kin in kins.items() if kin is Kin.IS_MASK), None):
            kins = kins_of(pictures)
        counts = Counter(kin if kin in signs else Kin.UNRELATED for kin in kins.values())
        if counts[Kin.NO_NAMES] < len(kins):
            return _outweigh_classes(counts)
    return False


def _outweigh_classes(counts: Counter[Kin]) -> bool:
    """Before, after and a mask of the changes are sets. Cats, dogs, ships and sketches are not."""
    certain = sum(counts[kin] for kin in CERTAIN)
    if certain:
        return counts[Kin.UNRELATED] <= certain and counts[Kin.NO_NAMES] <= certain + 2
    return counts[Kin.FORM] > 0 and not counts[Kin.UNRELATED] and counts[Kin.NO_NAMES] <= 1


def are_photos(probes: Sequence[Probe], looks: Looks) -> bool:
    """They have more colours than any mask, even one that JPEG has blurred."""
    seen = _sample(probes, looks)
    if not seen or not all(look.coloured and not look.palette for look in seen):
        return False
    colours = np.unique(np.concatenate([look.values for look in seen]))
    rich = sum(look.usual > max(FEW_VALUES, look.pixels // 8) for look in seen)
    return len(colours) > _MOST_COLOURS_OF_MASKS and 2 * rich > len(seen)


def have_few_values(probes: Sequence[Probe], looks: Looks) -> bool:
    """And at least two in one picture, as masks have."""
    seen = _sample(probes, looks)
    few = all(look.palette or look.usual <= min(FEW_VALUES, look.pixels // 3) for look in seen)
    return few and any(len(look.values) > 1 for look in seen)


def _sample(probes: Sequence[Probe], looks: Looks) -> list[Look]:
    return [look for look in map(looks.at, spread(probes, _PAIRS)) if look]


def _kin_by_looks(pairs: Pairs, arrays: bool) -> Kin:
    def mostly(test: Callable[[Look, Look], bool]) -> bool:
        return sum(test(one, other) for one, other in pairs) >= 0.75 * len(pairs)

    if not arrays and _have_their_own_proportions(pairs):
        return Kin.UNRELATED
    if mostly(lambda one, other: _is_mask_of(other, one)):
        return Kin.HAS_MASKS
    if mostly(_is_mask_of):
        return Kin.IS_MASK
    if mostly(lambda one, other: one.depth != other.depth):
        return Kin.DEPTH
    if len(pairs) < 2:
        return Kin.UNRELATED
    if _show_the_same_scenes(pairs):
        return Kin.SCENE
    forms = {(one.coloured - other.coloured, one.palette - other.palette) for one, other in pairs}
    if len(forms) == 1 and forms != {(0, 0)}:
        return Kin.FORM
    if arrays:
        sizes = {(one.size, other.size) for one, other in pairs}
        return Kin.FORM if len(sizes) == 1 and len(set(*sizes)) == 2 else Kin.UNRELATED
    return Kin.FORM if _are_scaled(pairs) else Kin.UNRELATED


def _have_their_own_proportions(pairs: Pairs) -> bool:
    """A second view has its picture's proportions, unless all have been given the same."""
    # Without the sign, since EXIF may turn a picture and not its mask.
    ratios = [[look.size[0] / look.size[1] for look in pair] for pair in pairs]
    ones, others = np.abs(np.log(ratios)).T
    both_vary = min(np.ptp(ones), np.ptp(others)) > _ROUNDING
    return bool(both_vary and np.mean(np.abs(ones - others) > _ROUNDING) > 0.5)


def _is_mask_of(mask: Look, picture: Look) -> bool:
    values, more = len(mask.values), len(picture.values)
    if not values or 3 * values > mask.pixels:
        return False
    if mask.palette and not picture.palette and 2 * values <= min(more, 4 * FEW_VALUES):
        return True
    if values <= FEW_VALUES and 5 * values <= more:
        return True
    # JPEG adds rare values at the edges, and so do the many small objects of an instance mask.
    return mask.usual <= FEW_VALUES and picture.usual >= max(8 * mask.usual, 2 * FEW_VALUES)


def _are_scaled(pairs: Pairs) -> bool:
    """One set is smaller by one factor, both down and across."""
    factors = np.log([np.divide(one.size, other.size) for one, other in pairs])
    return bool(np.ptp(factors) < 0.1 and abs(factors.mean()) > np.log(1.4))


def _show_the_same_scenes(pairs: Pairs) -> bool:
    """Each picture is more like its partner than like the others. Copies are no second view."""
    ones, others = (np.array([pair[side].thumbnail for pair in pairs]) for side in (0, 1))
    if np.array_equal(ones, others):
        return False
    likeness = np.abs(_own_traits(ones) @ _own_traits(others).T)
    own = likeness.diagonal()
    if len(pairs) < 4:
        return bool(own.min() > 0.8)
    return bool(np.mean(own >= likeness.max(axis=1)) >= 0.75 and np.median(own) > 0.4)


def _own_traits(thumbnails: Array) -> Array:
    """Without brightness and contrast, and without what all share, as aligned faces do."""
    traits = thumbnails - thumbnails.mean(axis=1, keepdims=True)
    traits -= traits.mean(axis=0)
    scaled: Array = traits / np.linalg.norm(traits, axis=1, keepdims=True).clip(min=1e-6)
    return scaled
