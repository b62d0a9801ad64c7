from typing import Annotated, Any

from typer import Argument, Option

from adjudge.core.summary import Summary

EXAMPLE = "adjudge gate plan.toml --dry-run\nadjudge gate plan.toml --until-decided --out runs/v2"


def gate(
    plan: Annotated[str, Argument(metavar="PLAN.toml", help="`adjudge init` writes one.")],
    *,
    out: Annotated[
        str | None,
        Option(metavar="DIR", help="For the runs and the decision; by default, under runs/."),
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="NAME", help="A system in place of the plan's baseline.")
    ] = None,
    candidate: Annotated[
        str | None, Option(metavar="NAME", help="A system in place of the plan's candidate.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show the calls, the cost, and which gates can pass.")
    ] = False,
    **options: Any,
) -> Summary:
    """Decide by a plan's gates whether a candidate may ship.

    The exit status is 0 for pass, 1 for fail, 3 for inconclusive and 4 for an incomplete run.
    """
    from adjudge.commands.gate import gate

    return gate(plan, out=out, baseline=baseline, candidate=candidate, dry_run=dry_run, **options)
