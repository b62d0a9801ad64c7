"""What a user can say about how results are to be read."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

from adjudge.core.results import Results
from adjudge.core.summary import Summary

# A path, rows, a data frame, or the summary that `run`, `grade` or `judge` returned.
Source = str | os.PathLike[str] | Iterable[Mapping[str, Any]] | Results | Summary


class ReadOptions(TypedDict, total=False):
    """Keyword arguments of every command that takes results."""

    columns: Mapping[str, str] | None  # Field to column, as in {"item": "Question no."}.
    scorer: str | None  # Which of a log's scorers, filters or rubric axes to use.
    scale: tuple[float, float] | None  # The lowest and highest possible score.
    pass_mark: float | None  # The least score that counts as a pass, on that scale.
    rows_per_item: int | None  # How many consecutive rows of a table are trials of one item.
