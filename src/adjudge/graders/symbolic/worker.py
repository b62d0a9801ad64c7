"""Runs symbolic comparisons in a process that is killed when it takes too much."""

import asyncio
import contextlib
import json
import os
import subprocess
import sys
import time

import psutil

_POLL_SECONDS = 0.05
# Processor time is what counts, so that a busy machine gives the same grades.
_WALL_SECONDS = 100


class LimitReached(Exception):
    def __init__(self, category: str, note: str) -> None:
        super().__init__(note)
        self.category = category


class Worker:
    """One comparison at a time. The process starts when first needed, and again after a kill."""

    def __init__(self, *, cpu_seconds: float = 5.0, megabytes: int = 1024) -> None:
        self._cpu_seconds = cpu_seconds
        self._megabytes = megabytes
        self._child: subprocess.Popen[bytes] | None = None
        self._process: psutil.Process | None = None

    async def compare(self, answer: str, target: str) -> tuple[str, str | None]:
        """The outcome and the spelling. Raises LimitReached, or RuntimeError on a crash."""
        try:
            if self._child is None or self._child.poll() is not None:
                await self._start()
            outcome, spelling = json.loads(await self._exchange([answer, target]))
        except BaseException:
            self.stop()
            raise
        return outcome, spelling

    def stop(self) -> None:
        child, process, self._child, self._process = self._child, self._process, None, None
        if process:
            with contextlib.suppress(psutil.Error):
                process.kill()
        if child:
            child.kill()
            with contextlib.suppress(OSError), child:
                pass  # Leaving the block closes its pipes and waits for it.

    async def _start(self) -> None:
        self.stop()
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", "adjudge.graders.symbolic.serve"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONHASHSEED": "0"},
        )
        # On Windows a virtual environment's python.exe only launches the real one.
        self._process = psutil.Process(int(await asyncio.to_thread(_next_line, self._child)))

    async def _exchange(self, request: list[str]) -> bytes:
        child, process = self._child, self._process
        assert child and child.stdin and process
        began, spent = time.monotonic(), sum(process.cpu_times()[:2])
        child.stdin.write(json.dumps(request).encode() + b"\n")
        child.stdin.flush()
        reply = asyncio.ensure_future(asyncio.to_thread(_next_line, child))
        try:
            while not (await asyncio.wait([reply], timeout=_POLL_SECONDS))[0]:
                with contextlib.suppress(psutil.Error):  # If it has died, `reply` will say so.
                    self._enforce_limits(process, spent, began)
            return reply.result()
        finally:
            reply.cancel()

    def _enforce_limits(self, process: psutil.Process, spent: float, began: float) -> None:
        if sum(process.cpu_times()[:2]) - spent > self._cpu_seconds:
            raise LimitReached("timeout", f"the comparison took over {self._cpu_seconds:g} s")
        if process.memory_info().rss > self._megabytes << 20:
            raise LimitReached("out_of_memory", f"the comparison took over {self._megabytes} MB")
        if time.monotonic() - began > _WALL_SECONDS:
            raise RuntimeError("the math worker stalled")


def _next_line(child: "subprocess.Popen[bytes]") -> bytes:
    assert child.stdout
    if line := child.stdout.readline():
        return line
    raise RuntimeError(f"the math worker ended with status {child.wait()}")
