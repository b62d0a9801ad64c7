"""What `label` reports."""

from adjudge.core.summary import Summary
from adjudge.graders.judges.standing import Judged


class Labelling(Summary, kw_only=True):
    """`labelled` is how many of the run's `cases` this `rater` has labelled, and `new` just now.

    `sheet` is the file that was written, with `rows` to fill in.
    """

    out: str
    rater: str
    cases: int
    labelled: int
    new: int = 0
    sheet: str | None = None
    rows: int = 0
    candidate: str | None = None
    judge: Judged
