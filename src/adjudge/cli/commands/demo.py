from typing import Annotated

from typer import Option

from adjudge.cli import flags
from adjudge.core.errors import InputError
from adjudge.core.summary import Summary

EXAMPLE = "adjudge demo\nadjudge demo --model openai/NAME --base-url http://127.0.0.1:8000/v1"


def demo(
    *,
    model: Annotated[
        str | None,
        Option(metavar="[LABEL=]M", help="Also put this model through the gates."),
    ] = None,
    base_url: Annotated[str | None, Option(metavar="URL", help="The model's server.")] = None,
    settings: flags.Settings = None,
    out: Annotated[
        str, Option(metavar="DIR", help="The folder for the example and its runs.")
    ] = "refund-desk",
) -> Summary:
    """Try adjudge on a fictional refund desk, with no API key.

    It needs no network. It leaves an example to edit, and never overwrites a file of yours.
    """
    from adjudge.commands.demo import demo

    if model is None and settings:
        raise InputError("--set needs --model")
    chosen = None if model is None else flags.models_from_flags([model], None, settings)[0]
    return demo(model=chosen, base_url=base_url, out=out)
