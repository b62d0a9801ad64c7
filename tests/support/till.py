"""A small environment for the tests of trajectory suites."""

from typing import Literal

from adjudge import Item, ToolError, TrajectorySuite


class Till:
    def __init__(self, item):
        self.paid = []

    def tools(self):
        return [self.pay, self.total]

    def pay(self, cents: int, way: Literal["card", "cash"] = "card") -> str:
        """Pays the customer."""
        if cents < 0:
            raise ToolError("cents cannot be negative")
        self.paid.append(cents)
        return f"paid {cents} by {way}"

    def total(self) -> dict:
        """What has been paid."""
        return {"cents": sum(self.paid)}

    def state(self):
        return {"paid": self.paid}


def till_suite(paid=(5,), extra=None, environment=Till, **options):
    item = Item("one", "Pay me 5.", extra={"expected": {"paid": paid}, **(extra or {})})
    return TrajectorySuite("till", [item], environment=environment, **options)
