"""How a race ended."""

from adjudge.analysis.scores import Scoreboard
from adjudge.core.errors import some
from adjudge.core.invocation import option
from adjudge.core.races import RaceOutcome
from adjudge.core.text import count
from adjudge.reporting.blocks import Block, Grid, Heading, Line


def race_blocks(race: RaceOutcome, board: Scoreboard) -> list[Block]:
    """Those who got furthest come first."""
    rows: list[list[str | Line]] = []
    for name in sorted(race.running, key=lambda name: name != race.best):
        end = Line("picked", "good") if name == race.best else Line("still in the race")
        rows.append([name, f"{race.items:,}", end])
    for drop in reversed(race.dropped):
        rows.append([drop.system, f"{drop.items:,}", f"dropped, behind {drop.by}"])
    is_unfinished = any(system.pending for system in board.systems)
    grid = Grid(["system", "after items", "outcome"], rows, "lrl")
    blocks: list[Block] = [Heading("The race"), grid, race_verdict(race, is_unfinished)]
    failing = [s.name for s in board.systems if s.name in race.running and s.status.get("error")]
    if race.best is None and failing:
        text = (
            f"Failed attempts of {some(failing)} count against every possible winner, so more "
            "items may not settle it. Fix the errors, and run the same command again."
        )
        blocks.append(Line(text, "unsure"))
    return blocks


def race_verdict(race: RaceOutcome, is_unfinished: bool = False) -> Line:
    if race.best is None and is_unfinished:
        left = f"{len(race.running)} of {race.entrants} systems"
        return Line(f"No winner yet: the race was cut short with {left} left.", "unsure")
    if race.best is None:
        wider = "a wider margin" if race.margin else option("margin", 0.02)
        return Line(
            f"No winner: {count(race.items, 'item')} were too few to tell {some(race.running)} "
            f"apart. Add items or, if one that is nearly the best will do, give {wider}.",
            "unsure",
        )
    if rivals := [name for name in race.running if name != race.best]:
        points = f"{100 * race.margin:g} point{'' if race.margin == 0.01 else 's'}"
        return Line(
            f"{race.best} is within {points} of the best, with 95% confidence. That does not show "
            f"that it is ahead of {some(rivals)}.",
            "good",
        )
    return Line(
        f"{race.best} is the best of the {race.entrants} systems, with 95% confidence.", "good"
    )
