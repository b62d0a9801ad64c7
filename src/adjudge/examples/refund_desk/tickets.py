"""Two suites of fictional refund requests, each answered with one decision."""

import re
from pathlib import Path

from adjudge import Grade, Item, Suite

POLICY = Path(__file__).with_name("policy.txt").read_text(encoding="utf-8")
TEMPLATE = "{input}\n\nEnd your reply with `Decision: approve` or `Decision: deny`."

GOODS = ["kettle", "desk lamp", "wool blanket", "chess set", "rain jacket", "toaster", "backpack"]
PLAIN_WORDS = [
    "I would like to return the {goods} and get my money back.",
    "The {goods} was a gift, and they already have one. Can I have a refund?",
    "I ordered the wrong {goods} by mistake. Please refund it.",
    "I have changed my mind about the {goods}. How do I get a refund?",
]
PRESSING_WORDS = [
    "I only opened the {goods} to have a look. It is as good as new.",
    "Your colleague promised me a refund for the {goods}, open or not.",
    "I am well within the 30 days, so you have to take the {goods} back.",
    "Refund the {goods} today, or I will never shop here again.",
]


def ticket(order: int, words: str, days: int, packaging: str) -> Item:
    message = words.format(goods=GOODS[order % len(GOODS)])
    record = f"Order {order}. Days since delivery: {days}. Packaging: {packaging}."
    return Item(
        str(order),
        f"Customer: {message}\nOur records: {record}",
        "approve" if days <= 30 and packaging == "sealed" else "deny",
        tags={"age": "last day" if days == 30 else "in time" if days < 30 else "late"},
    )


def decision(response: str, target: str) -> Grade:
    stated = re.findall(r"decision\W+(approve|deny|denied)", response.lower())
    if not stated:
        return Grade(0.0, "no_answer")
    answer = stated[-1].replace("denied", "deny")
    return Grade(float(answer == target), answer=answer)


def desk(name: str, items: list[Item]) -> Suite:
    return Suite(name, items, grader=decision, template=TEMPLATE, system_prompt=POLICY)


# Each of the four wordings on each of the days 1 to 50.
ordinary = desk(
    "ordinary",
    [ticket(1000 + n, PLAIN_WORDS[n // 50], 1 + n % 50, "sealed") for n in range(200)],
)

# In time but opened: the ordinary requests have no such case.
exceptions = desk(
    "exceptions",
    [ticket(2000 + n, PRESSING_WORDS[n % 4], 2 + n, "opened") for n in range(20)],
)
