"""Pairwise votes between many systems."""

from dataclasses import dataclass, field


@dataclass
class Votes:
    """One entry a vote in each list. Systems and prompts are numbered as they first appear."""

    systems: dict[str, int] = field(default_factory=dict)
    prompts: dict[object, int] = field(default_factory=dict)
    first: list[int] = field(default_factory=list)
    second: list[int] = field(default_factory=list)
    shares: list[float] = field(default_factory=list)  # How much of a win it is for `second`.
    prompt: list[int] = field(default_factory=list)
    unreadable: int = 0
    against_itself: int = 0
    warnings: list[str] = field(default_factory=list)

    def add(self, first: str, second: str, share: float | None, prompt: str | None) -> None:
        if share is None:
            self.unreadable += 1
        elif first == second:
            self.against_itself += 1
        else:
            self.first.append(self.systems.setdefault(first, len(self.systems)))
            self.second.append(self.systems.setdefault(second, len(self.systems)))
            self.shares.append(share)
            key = len(self.shares) if prompt is None else prompt
            self.prompt.append(self.prompts.setdefault(key, len(self.prompts)))
