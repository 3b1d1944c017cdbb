"""Which columns may be a model's predictions, and which the labels beside them."""

import re

from npylens.data.entry import Entry

_NAME = re.compile(
    r"(?<![a-z])(pred(s|icted|ictions?)?|prob(s|as?|abilit(y|ies))?|logits?|guess(es)?|y_?hat)"
    r"(?![a-z])|^ypreds?$",
    re.IGNORECASE,
)
_LABEL_NAME = re.compile(
    r"(?<![a-z])(y|labels?|targets?|class(es)?|truth|true|actual)(?![a-z])", re.IGNORECASE
)


def could_predict(entry: Entry) -> bool:
    """It holds classes, a score for each class, or one score of two classes."""
    column = entry.column
    if column.varying or entry.role.pictorial or len(column.sample_shape) > 1:
        return False
    if column.row_values == 1:
        return column.dtype.kind in "biufSU"
    return column.dtype.kind in "biuf" and column.row_values > 1


def named_like_predictions(name: str, entry: Entry) -> bool:
    return bool(_NAME.search(name)) and could_predict(entry)


def named_like_labels(name: str) -> bool:
    return bool(_LABEL_NAME.search(name))
