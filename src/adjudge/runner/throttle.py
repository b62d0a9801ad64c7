"""Keeps the calls to one system within what its server accepts."""

import asyncio
from collections import deque

# Fewer refusals than this are left to each call's own wait, so stray 429s do not slow the run.
_CROWDED_SHARE = 0.4
_SHORTEST_WINDOW = 4


class Throttle:
    """A semaphore whose limit falls while the server refuses calls, and recovers when it stops."""

    def __init__(self, ceiling: int) -> None:
        self.limit = self._ceiling = ceiling
        # Calls that the server holds now. A refused call keeps its slot while it waits.
        self.at_server = 0
        self._held = self._answered = self._refused = 0
        self._waiting: deque[asyncio.Future[None]] = deque()

    async def __aenter__(self) -> None:
        if self._held < self.limit and not self._waiting:
            self._held += 1
            return
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        self._admit()
        await turn

    async def __aexit__(self, *error: object) -> None:
        self._held -= 1
        self._admit()

    def note(self, refused: bool) -> None:
        """Counts one answer, and moves the limit once there are about as many as it allows."""
        self._answered += 1
        self._refused += refused
        if self._answered < max(self.limit, _SHORTEST_WINDOW):
            return
        share = self._refused / self._answered
        self._answered = self._refused = 0
        if share >= _CROWDED_SHARE:
            lowered = int(self.limit * max(0.5, 1 - share))
            self.limit = min(self.limit, max(1, lowered, self.at_server))
        elif share == 0:
            self.limit = min(self._ceiling, self.limit + max(1, self.limit // 8))

    def _admit(self) -> None:
        while self._waiting and self._held < self.limit:
            if not (turn := self._waiting.popleft()).done():
                self._held += 1
                turn.set_result(None)
