"""`adjudge size`."""

from collections.abc import Sequence
from typing import Unpack

from adjudge.analysis.sample_size import Sizing, plan_size
from adjudge.commands.common import command
from adjudge.core.errors import InputError
from adjudge.core.invocation import option
from adjudge.core.results import Results
from adjudge.importers.options import ReadOptions, Source
from adjudge.loading import load_results
from adjudge.reporting.views.sizing import sizing


@command(sizing)
def size(
    *pilot: Source,
    half_width: float | None = None,
    difference: float | None = None,
    items: int | None = None,
    trials: int | None = None,
    power: float = 0.8,
    rate: float | None = None,
    disagreement: float | None = None,
    systems: Sequence[str] = (),
    **reading: Unpack[ReadOptions],
) -> Sizing:
    """Works out how many items a question needs, or what a number of items can detect.

    With both `items` and `difference`, it gives the power.

    Args:
        pilot: Results of one or two systems, from which to measure the noise and the cost.
        half_width: Find the items for an interval of plus or minus this much.
        difference: Find the items that detect a difference of this size, such as 0.02.
        items: Find the smallest difference that this many items detect.
        trials: The trials of each item.
        power: The chance of detecting the difference, if it is there.
        rate: With no pilot: the baseline's score. By default, 0.5.
        disagreement: With no pilot: the share of items on which the two systems differ.
        systems: Which of a pilot's systems to use.
    """
    if systems and not pilot:
        raise InputError(f"{option('systems')} chooses from a pilot's results, and none were given")
    results = load_results(*pilot, **reading) if pilot else None
    if results and systems:
        results = Results(
            [results.system(name) for name in dict.fromkeys(systems)], results.notices
        )
    return plan_size(
        results,
        half_width=half_width,
        difference=difference,
        items=items,
        trials=trials,
        power=power,
        rate=rate,
        disagreement=disagreement,
    )
