from typing import Annotated

from typer import Argument, Option

from adjudge.cli.flags import Reading
from adjudge.core.summary import Summary

EXAMPLE = """adjudge size --half-width 0.03 --rate 0.8
adjudge size pilot.csv --difference 0.02"""


def size(
    pilot: Annotated[
        list[str] | None, Argument(metavar="PILOT", help="Results to measure the noise from.")
    ] = None,
    half_width: Annotated[
        float | None, Option(metavar="X", help="Find the items for an interval of +/- X.")
    ] = None,
    difference: Annotated[
        float | None, Option(metavar="X", help="Find the items that detect a difference of X.")
    ] = None,
    items: Annotated[int | None, Option(metavar="N", help="Find what N items can detect.")] = None,
    trials: Annotated[int | None, Option(metavar="N", help="The trials of each item.")] = None,
    power: Annotated[float, Option(metavar="X", help="The chance of detecting it.")] = 0.8,
    rate: Annotated[
        float | None, Option(metavar="X", help="With no pilot: the baseline's score (0.5).")
    ] = None,
    disagreement: Annotated[
        float | None,
        Option(metavar="X", help="With no pilot: the share of items on which the two differ."),
    ] = None,
    system: Annotated[
        list[str] | None, Option(metavar="NAME", help="Which of a pilot's systems to use.")
    ] = None,
    *,
    reading: Reading,
) -> Summary:
    """Work out how many items and trials a question needs."""
    from adjudge.commands.size import size

    return size(
        *pilot or (),
        half_width=half_width,
        difference=difference,
        items=items,
        trials=trials,
        power=power,
        rate=rate,
        disagreement=disagreement,
        systems=system or (),
        **reading,
    )
