"""A table with no scores, only each item's target and the class that a system predicted."""

import re
from collections.abc import Mapping
from functools import lru_cache

from adjudge.files.table_reader import Table, first_named

_PREDICTED = ("prediction", "pred", "predicted", "predicted_label", "predicted_class", "y_pred")
# Beside a prediction, these name the target. Elsewhere they are tags.
_TRUE = ("y_true", "true_label", "true_class", "gold_label", "actual", "truth", "label")
_WHOLE = re.compile(r"(-?\d+)\.0+")


def prediction_columns(table: Table, chosen: Mapping[str, str]) -> dict[str, str] | None:
    """The columns of the target and the prediction, if the table has those and no score."""
    if "score" in table.origins:
        return None
    names = [table.origins.get(name, name) for name in table.columns]
    predicted = chosen.get("extracted") or first_named(_PREDICTED, names)
    target = table.origins.get("target") or first_named(_TRUE, names)
    return {"target": target, "extracted": predicted} if predicted and target else None


@lru_cache(maxsize=4096)
def class_name(label: str) -> str:
    """A column of whole numbers with a gap is saved as 1.0, 2.0, and one of flags in any case."""
    if whole := _WHOLE.fullmatch(label):
        return whole[1]
    return label.capitalize() if label.lower() in ("true", "false") else label
