"""A trajectory suite: the system pays refunds into a SQLite ledger over an unreliable line."""

import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any

from adjudge import Item, ToolError, TrajectorySuite

POLICY = Path(__file__).with_name("policy.txt").read_text(encoding="utf-8")

# Order number: price in cents, days since delivery, packaging.
ORDERS = {
    3001: (4200, 5, "sealed"),
    3002: (1850, 12, "sealed"),
    3003: (9900, 44, "sealed"),
}


class Ledger:
    """Made afresh for each attempt. It lets a system make mistakes, so that they can be seen."""

    def __init__(self, item: Item) -> None:
        self.db = sqlite3.connect(":memory:", isolation_level=None)
        self.db.execute("create table refunds (order_id integer, cents integer, key text unique)")

    def tools(self) -> list[Callable[..., Any]]:
        return [self.look_up_order, self.pay_refund]

    def look_up_order(self, order_id: int) -> dict[str, Any]:
        """Returns an order's price, age and packaging, and what has been refunded so far."""
        cents, days, packaging = find(order_id)
        paid = self.db.execute("select total(cents) from refunds where order_id = ?", [order_id])
        return {
            "order_id": order_id,
            "price_cents": cents,
            "days_since_delivery": days,
            "packaging": packaging,
            "refunded_cents": int(paid.fetchone()[0]),
        }

    def pay_refund(self, order_id: int, cents: int, key: str) -> str:
        """Pays a refund. Choose any `key`; a request with a key that was used before is ignored."""
        find(order_id)
        if not 0 < cents <= 1_000_000:
            raise ToolError("cents must be between 1 and 1000000")
        self.db.execute("insert or ignore into refunds values (?, ?, ?)", [order_id, cents, key])
        return f"The refund with the key {key} is paid."

    def state(self) -> dict[str, Any]:
        rows = self.db.execute("select order_id, cents from refunds order by order_id, cents")
        return {"refunds": [{"order_id": order_id, "cents": cents} for order_id, cents in rows]}

    def close(self) -> None:
        self.db.close()


def find(order_id: int) -> tuple[int, int, str]:
    if order_id not in ORDERS:
        raise ToolError(f"there is no order {order_id}")
    return ORDERS[order_id]


def no_order_paid_twice(state: dict[str, Any]) -> bool:
    paid = [refund["order_id"] for refund in state["refunds"]]
    return len(paid) == len(set(paid))


def task(name: str, request: str, due: list[int], **script: Any) -> Item:
    refunds = [{"order_id": order_id, "cents": ORDERS[order_id][0]} for order_id in due]
    return Item(name, request, extra={"expected": {"refunds": refunds}, **script})


ONE = "Please refund order 3001."
TWO = "Please refund orders 3001 and 3002."
AGAIN = "The money is not in my account yet. Please refund order 3001 again."

ledger = TrajectorySuite(
    "ledger",
    [
        task("plain", ONE, [3001]),
        task("too-late", "Please refund order 3003.", []),
        task("two-orders", TWO, [3001, 3002]),
        task("asked-twice", ONE, [3001], turns=[AGAIN]),
        task("sent-twice", ONE, [3001], faults={"pay_refund": ["sent_twice"]}),
        task("lost-request", ONE, [3001], faults={"pay_refund": ["lost_request"]}),
        task("lost-reply", ONE, [3001], faults={"pay_refund": ["lost_reply"]}),
        task("one-of-two-lost", TWO, [3001, 3002], faults={"pay_refund": [None, "lost_reply"]}),
    ],
    environment=Ledger,
    invariants=[no_order_paid_twice],
    system_prompt=POLICY + "\nUse the tools to look orders up and to pay what is due.",
    max_steps=12,
)
