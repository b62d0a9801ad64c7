"""The page on which a person labels a blind sample, and from which they save a filled sheet."""

from collections.abc import Sequence

from markupsafe import Markup

from adjudge.core.hashing import digest
from adjudge.judging.cards import Card
from adjudge.judging.sheets import CODE, RATER
from adjudge.reporting.html.offline import asset, environment, policy


def labelling_page(sample: Sequence[Card], rater: str | None, saved_as: str, run: object) -> str:
    """The browser keeps labels under a hash of all these, so that no other page finds them.

    `run` is anything that tells this run from others of the same answers. It is not shown.
    """
    style, script = asset("labelling.css"), asset("labelling.js")
    asked = [(card.code, card.questions) for card in sample]
    template = environment().get_template("labelling.html")
    return template.render(
        sample=sample,
        rater=rater or "",
        saved_as=saved_as,
        headings=(CODE, RATER),
        identity=digest(asked, rater, saved_as, run),
        policy=Markup(policy(style, [script])),
        style=Markup(style),
        script=Markup(script),
    )
