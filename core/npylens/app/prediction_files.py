"""Names a file of predictions so that it joins the rows that it is about."""

from dataclasses import replace
from itertools import count

from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.wording import counted, listed
from npylens.data.dataset import Dataset
from npylens.data.prediction_names import could_predict
from npylens.data.varying import form_text
from npylens.formats.open_options import OpenOptions
from npylens.opening import open_sources
from npylens.opening.source import Source


def predictions_source(
    path: str, whole: Dataset, shown: str, progress: Progress
) -> tuple[Source, str]:
    """With the column to show beside it: `shown`, unless only another split is as long."""
    source = Source(path)
    added = open_sources([source], OpenOptions(), progress)
    fitting = [name for name, entry in added.entries.items() if could_predict(entry)]
    if not fitting:
        forms = listed([form_text(entry.column) for entry in added.entries.values()], 3)
        raise NpylensError(
            f"{path} holds {forms or 'no arrays'}, and no predictions. Save a class for each row, "
            "or a score for each row and class."
        )
    rows = len(added[fitting[-1]])
    alike = [names[0] for names in whole.families() if len(whole[names[0]]) == rows]
    if not alike:
        lengths = listed([f"{length:,}" for length in whole.groups()])
        raise NpylensError(
            f"{path} has {counted(rows, 'row')}, and the open data has {lengths}. Save one "
            "prediction for each row, in the rows' order."
        )
    beside = shown if len(whole[shown]) == rows else alike[0]
    if len(added.entries) > 1:
        return source, beside
    entry = whole.entry(beside)
    ending = f"_{entry.source_split}" if entry.joined_name else ""
    names = (f"pred{number if number > 1 else ''}{ending}" for number in count(1))
    return replace(source, name=next(name for name in names if name not in whole)), beside
