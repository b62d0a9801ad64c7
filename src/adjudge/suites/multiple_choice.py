"""What the multiple-choice benchmarks share."""

from collections.abc import Iterable

from adjudge.core.errors import unknown

TEMPLATES = {
    "cot": (
        "{input}\n\n{choices}\n\nThink step by step, and end with a line of the form "
        '"Answer: X", where X is the letter of one option.'
    ),
    "direct": (
        '{input}\n\n{choices}\n\nReply with one line of the form "Answer: X", where X is the '
        "letter of one option."
    ),
}


def chosen_subjects(subject: str | None, known: Iterable[str]) -> list[str]:
    """The subjects in the comma-separated `subject`, or all of them."""
    available = sorted(set(known))
    wanted = sorted({name.strip() for name in subject.split(",")}) if subject else available
    for name in wanted:
        if name not in available:
            raise unknown("subject", name, available)
    return wanted
