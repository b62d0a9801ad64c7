"""How large an evaluation must be."""

from adjudge.analysis.sample_size import Design, Sizing
from adjudge.core.invocation import option
from adjudge.core.numbers import rate
from adjudge.core.text import count
from adjudge.reporting.blocks import Block, Grid, Line
from adjudge.reporting.views.wording import amount, money


def sizing(plan: Sizing) -> list[Block]:
    blocks: list[Block] = [Line(_answer(plan), "strong")]
    if plan.cost is not None:
        blocks.append(Line(f"At the pilot's prices that costs about {money(plan.cost)}."))
    if len(plan.designs) > 1:
        rows = [_cells(plan, design) for design in plan.designs]
        blocks.append(Grid(list(rows[0]), [list(row.values()) for row in rows], "r" * len(rows[0])))
    return [*blocks, *(Line(note, "note") for note in _basis(plan))]


def _answer(plan: Sizing) -> str:
    design = f"{count(plan.items, 'item')} with {count(plan.trials, 'trial')} each"
    if plan.question == "half-width":
        return f"{design}: a 95% interval of about ±{amount(plan.half_width, plan.scale)}."
    if plan.difference is None or plan.power is None:
        return f"{design}: too few to detect any difference reliably."
    size, chance = amount(plan.difference, plan.scale), rate(plan.power)
    if plan.question == "difference":
        return f"{design}: the smallest difference detected {chance} of the time is {size}."
    return f"{design}: a true difference of {size} is detected {chance} of the time."


def _cells(plan: Sizing, design: Design) -> dict[str, str]:
    cells = {
        "trials": f"{design.trials:,}",
        "items": f"{design.items:,}",
        "attempts": f"{design.attempts:,}",
    }
    if plan.question == "difference":
        cells["interval"] = f"±{amount(design.half_width, plan.scale)}"
        cells["detects"] = amount(design.difference, plan.scale) if design.difference else "nothing"
    if plan.question == "power":
        cells["detected"] = rate(design.power or 0.0)
    if design.cost is not None:
        cells["cost"] = money(design.cost)
    return cells


def _basis(plan: Sizing) -> list[str]:
    score = rate(plan.rate, plan.scale)
    if plan.pilot:
        return [f"From a pilot of {' and '.join(plan.pilot)}; {plan.pilot[0]} scored {score}."]
    notes = [f"Assumes a score of {score} ({option('rate')})."]
    if plan.question != "half-width":
        notes.append(
            f"Assumes that the two systems err independently ({option('disagreement')}); most "
            "agree more."
            if plan.disagreement is None
            else f"Assumes that the two systems disagree on {rate(plan.disagreement)} of items."
        )
    if plan.designs[-1].trials > 1:
        notes.append("Assumes that trials cause half of the noise. A pilot's results measure that.")
    return notes
