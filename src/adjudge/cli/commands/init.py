from typing import Annotated

from typer import Argument

from adjudge.core.summary import Summary

EXAMPLE = "adjudge init plan.toml"


def init(
    plan: Annotated[str, Argument(metavar="PLAN.toml", help="The file to write.")] = "plan.toml",
) -> Summary:
    """Write a commented plan to start from."""
    from adjudge.commands.init import init

    return init(plan)
