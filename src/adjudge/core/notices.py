"""Warnings, each with a code that programs can rely on."""

from collections.abc import Iterable

from msgspec import Struct


class Notice(Struct, frozen=True):
    """A warning.

    Args:
        code: Names its kind, and stays the same from one release to the next.
        text: What a person reads. It may be reworded.
    """

    code: str
    text: str

    def about(self, subject: object) -> "Notice":
        """The same, saying which file, suite or system it concerns."""
        return Notice(self.code, f"{subject}: {self.text}")


def distinct(notices: Iterable[Notice]) -> list[Notice]:
    return list(dict.fromkeys(notices))


def texts_of(notices: Iterable[Notice]) -> list[str]:
    return [notice.text for notice in notices]


def as_notices(given: Iterable[Notice | str], code: str) -> list[Notice]:
    """For warnings from users' own classes and from stored runs, which may be plain text."""
    return [one if isinstance(one, Notice) else Notice(code, str(one)) for one in given]
