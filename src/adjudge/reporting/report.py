"""What `report` returns."""

from adjudge.core.summary import Summary


class Report(Summary, kw_only=True):
    """`to` is the file. Its browser holds `items`, and lacks `items_left_out`."""

    to: str
    headline: str
    items: int
    items_left_out: int
