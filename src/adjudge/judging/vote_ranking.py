"""Systems in order of their strength in pairwise votes."""

import numpy as np

from adjudge.analysis.ranking import Ranked
from adjudge.core.errors import InputError, some
from adjudge.core.notices import Notice, distinct
from adjudge.core.summary import Summary
from adjudge.core.text import count
from adjudge.judging.votes import Votes
from adjudge.stats.bradley_terry import Unrankable, bradley_terry
from adjudge.stats.ranks import ranks_of

_MOST_SYSTEMS = 2000
_CAUSES = {
    "apart": "never met the other systems, even through a third; rank each group by itself, or "
    "add votes between them",
    "unbeaten": "never lost or tied against the rest, so no finite strength fits; add votes, or "
    "rank the rest alone",
    "winless": "never won or tied against the rest, so no finite strength fits; add votes, or "
    "rank the rest alone",
}


class VoteRanking(Summary, kw_only=True):
    """A score is a Bradley-Terry strength on the log scale, where 0 is the systems' mean.

    `prompts` is None where each vote stands alone.
    """

    ranking: list[Ranked]
    votes: int
    prompts: int | None
    votes_by_system: dict[str, int]


def rank_votes(votes: Votes) -> VoteRanking:
    names, notices = list(votes.systems), list(votes.notices)
    if not names:
        raise InputError("there are no votes with a verdict between two systems")
    if len(names) > _MOST_SYSTEMS:
        raise InputError(f"the votes name {len(names):,} systems; at most {_MOST_SYSTEMS:,} fit")
    if votes.unreadable:
        notices.append(
            Notice("votes-left-out", f"left out {count(votes.unreadable, 'vote')} with no verdict")
        )
    if votes.against_itself:
        notices.append(
            Notice(
                "votes-left-out",
                f"left out {count(votes.against_itself, 'vote')} of a system against itself",
            )
        )
    clustered = 1 < len(votes.prompts) < len(votes.shares)
    if len(votes.prompts) == 1:
        notices.append(
            Notice(
                "one-prompt",
                "all votes are on one prompt, so the intervals speak of that prompt only",
            )
        )
    first, second = np.array(votes.first), np.array(votes.second)
    try:
        strengths = bradley_terry(
            first, second, np.array(votes.shares), np.array(votes.prompt) if clustered else None
        )
    except Unrankable as error:
        who = some(repr(names[number]) for number in error.systems)
        raise InputError(f"{who} {_CAUSES[error.cause]}") from None
    scores, ranges = strengths.estimates(), strengths.rank_ranges()
    ranks = ranks_of([round(score.value, 6) for score in scores])
    order = sorted(range(len(names)), key=ranks.__getitem__)
    beats = [tuple(names[other] for other in behind) for behind in strengths.beaten()]
    met = np.bincount(np.concatenate([first, second])).tolist()
    return VoteRanking(
        ranking=[Ranked(names[at], ranks[at], *ranges[at], scores[at], beats[at]) for at in order],
        votes=len(votes.shares),
        prompts=len(votes.prompts) if clustered else None,
        votes_by_system=dict(zip(names, met, strict=True)),
        notices=distinct(notices),
    )
