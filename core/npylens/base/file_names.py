"""What file names say: their order, their numbers, and words such as `train` and `labels`."""

import heapq
import os
import re
from collections.abc import Iterable
from functools import lru_cache

NUMBER = re.compile(r"([0-9]+)")
_FIRST_NUMBER = re.compile(r"\0([^0-9\0]*)([0-9]*)")
OF_TOTAL = re.compile(r"[-_]*(\d+)[-_]of[-_](\d+)")
PICTURE_SUFFIXES = (
    *(".tif", ".tiff", ".png", ".apng", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".webp", ".gif"),
    *(".pbm", ".pgm", ".ppm", ".pnm", ".pfm", ".jp2", ".j2k", ".jpx", ".avif", ".tga", ".qoi"),
    *(".pcx", ".sgi", ".dds", ".psd"),
)
SAMPLE_SUFFIXES = (*PICTURE_SUFFIXES, ".npy", ".npz")
"""Of the files that a table can name."""
SPLIT_WORDS = frozenset(
    ["train", "training", "test", "testing", "val", "valid", "validation", "dev", "eval", "holdout"]
)
FEATURE_WORDS = frozenset(
    ["x", "xs", "image", "images", "img", "imgs", "feature", "features", "feat", "feats"]
) | {"input", "inputs"}
LABEL_WORDS = frozenset(
    ["y", "ys", "label", "labels", "lbl", "target", "targets", "mask", "masks", "gt", "seg"]
) | {"groundtruth", "truth", "annotation", "annotations", "segmentation", "segmentations"}
_COLUMN_WORDS = FEATURE_WORDS | LABEL_WORDS
_TELLING = SPLIT_WORDS | _COLUMN_WORDS
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SPLIT, _COLUMN = "|".join(SPLIT_WORDS), "|".join(_COLUMN_WORDS)
# Such as trainlabels, testset and Xtr.
_FUSED = re.compile(rf"({_COLUMN})({_SPLIT})|({_SPLIT})(?:({_COLUMN})|set|data)|([xy])(t[re])")
_TOKEN = re.compile(r"[^\W_]+")
_SHORT_SPLITS = {"t10k": "test", "xtr": "train", "ytr": "train", "xte": "test", "yte": "test"}
_LONGEST_FIRST = "|".join(sorted(SPLIT_WORDS, key=len, reverse=True))
_SPLIT_SPELLING = re.compile(rf"{_LONGEST_FIRST}|t10k|(?<=[xy])t[re](?![a-z])", re.IGNORECASE)
_GAPS = "-_. /"
_SUFFIX = re.compile(
    r"(\.tfrec(ords?)?|\.(npy|[ct]sv|txt|tar)(?=\.gz$))?(\.[a-z][a-z0-9]{0,8})?$", re.IGNORECASE
)


def natural_key(text: str) -> str:
    """Sorts 2 before 10. Not a list, since a slow sort would hold up the window."""
    pieces = NUMBER.split(text.lower())
    pieces[1::2] = map(_sortable, pieces[1::2])
    return "".join(pieces)


@lru_cache(maxsize=4096)
def _sortable(number: str) -> str:
    """Before any letter, and a longer number after a shorter one."""
    digits = number.lstrip("0")
    return f"\0{chr(len(digits))}{digits}"


def naturally_first(texts: list[str], count: int) -> list[str]:
    """The start of their natural order. Their first numbers quickly rule out most."""
    if len(texts) > 2 * count:
        lowered = "\0".join(texts).lower()  # One search of all is quicker than one of each.
        shared = os.path.commonprefix(lowered.split("\0")).rstrip("0123456789")  # noqa: RUF071
        found = _FIRST_NUMBER.findall(f"\0{lowered}".replace(f"\0{shared}", "\0"))
        starts = [(words, int(number or -1)) for words, number in found]
        last = heapq.nsmallest(count, starts)[-1]
        texts = [text for text, start in zip(texts, starts, strict=True) if start <= last]
    return sorted(texts, key=lambda text: (natural_key(text), text))[:count]


def common_folder(paths: list[str]) -> str:
    """Of files. Every path lies between the first and the last in sorted order."""
    try:
        return os.path.commonpath([os.path.dirname(min(paths)), os.path.dirname(max(paths))])
    except ValueError:  # They are on different drives.
        return ""


def stem_of(path: str) -> str:
    name = os.path.basename(path)
    return _SUFFIX.sub("", name, count=1) or name


def telling_words(name: str) -> tuple[str, ...]:
    """The words of a name that speak of a split, of features or of labels."""
    found: list[str] = []
    for token in _TOKEN.findall(name):
        words = [word.lower() for word in _WORD.findall(token)]
        # A lone x or y among other letters is more likely a piece of an id.
        chance = len(words) > 1 and not any(len(w) > 2 and w in _TELLING for w in words)
        for word in () if chance else words:
            if fused := _FUSED.fullmatch(word):
                found += filter(None, fused.groups())
            elif word in _TELLING:
                found.append(word)
    return tuple(found)


def sample_name(name: str) -> str:
    """What is left to say which sample a file is of: `a7_mask` gives `a7`."""
    return "_".join(token for token in _TOKEN.findall(name) if token.lower() not in _COLUMN_WORDS)


def split_of(name: str) -> str:
    if word := next((word for word in telling_words(name) if word in SPLIT_WORDS), ""):
        return "val" if word.startswith("val") else word.removesuffix("ing")
    for token in _TOKEN.findall(name.lower()):
        if token in _SHORT_SPLITS:
            return _SHORT_SPLITS[token]
    return ""


def without_split(name: str, split: str) -> str:
    """`X_train`, `trainX` and `Xtr` all give `X`."""
    if name.startswith(f"{split}_"):
        return name.removeprefix(f"{split}_")
    for word in _SPLIT_SPELLING.finditer(name):
        before, after = name[: word.start()], name[word.end() :]
        token = _TOKEN.findall(f"{before}.")[-1:] if before[-1:].isalnum() else []
        # The word alone could be part of another, as in `latest`.
        if split_of("".join([*token, word[0], re.split(r"[\W_]", after)[0]])) == split:
            if not after or (before[-1:] in _GAPS and after[0] in _GAPS and before):
                before = before.rstrip(_GAPS)
            return before + (after if before else after.lstrip(_GAPS))
    return name


def in_split_order(names: Iterable[str]) -> list[str]:
    ranks = {"train": 0, "val": 1, "test": 3}
    return sorted(names, key=lambda name: ranks.get(split_of(name), 2))


def speaks_of_labels(name: str) -> bool:
    return bool(LABEL_WORDS.intersection(telling_words(name)))


def is_all_telling(name: str) -> bool:
    """True of `train_masks`, but not of `face_mask_photos`."""
    return len(telling_words(name)) >= len(_TOKEN.findall(name))


def is_table_name(name: str) -> bool:
    return name.lower().endswith((".csv", ".tsv", ".txt"))


def plain(text: str) -> str:
    """A name without the separators that its numbers or folders have left behind."""
    return re.sub(r"[-_. /\\]{2,}|[/\\]", "_", text).strip("-_. ")


def training_split(names: Iterable[str]) -> str:
    """The one named for training, or else the first that is not named for testing."""
    ranks = {"train": 0, "": 1}
    return min(names, key=lambda name: (name != "train", ranks.get(split_of(name), 2)))


def absolute(path: str, folder: str) -> str:
    """`path` resolved from `folder`, or from the working folder."""
    return os.path.abspath(os.path.join(folder, os.path.expanduser(path)))
