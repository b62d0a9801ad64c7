"""The flags of commands that compute metrics."""

from typing import Annotated

from typer import Option

from adjudge.cli.pairs import key_values
from adjudge.core.errors import InputError

METRICS = "mean (the default), bayes, pass@K, pass^K, maj@K, g-pass@K:SHARE or mg-pass@K."

OneMetric = Annotated[str | None, Option(metavar="NAME", help=METRICS)]
By = Annotated[str | None, Option(metavar="TAG", help="Also report each value of this tag.")]
Over = Annotated[
    str,
    Option(metavar="similar-items|these-items", help="Which question the intervals answer."),
]
Weights = Annotated[
    str | None,
    Option(metavar="W,W,...", help="For Bayes@N, as 0,0.5,1 or right=1,wrong=0,truncated=0.2."),
]
Prior = Annotated[
    str | None, Option(metavar="RESULTS", help="For Bayes@N: earlier results on the same items.")
]


def parse_weights(text: str | None) -> list[float] | dict[str, float] | None:
    if text is None:
        return None
    parts = text.split(",")
    try:
        if "=" not in text:
            return [float(part) for part in parts]
        named = {name: float(weight) for name, weight in key_values("--weights", parts).items()}
    except ValueError:
        raise InputError(
            f"--weights takes numbers, as in 0,0.5,1 or right=1,wrong=0, not {text!r}"
        ) from None
    if len(named) < len(parts):
        raise InputError(f"--weights names a category twice: {text!r}")
    return named
