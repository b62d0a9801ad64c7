"""Calls a user's function, sync or async, from the event loop."""

import asyncio
import contextlib
import inspect
import threading
from collections.abc import Callable
from typing import Any


async def call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    if inspect.iscoroutinefunction(function):
        return await function(*args, **kwargs)
    result = await _on_a_thread(lambda: function(*args, **kwargs))
    return await result if inspect.isawaitable(result) else result


async def _on_a_thread(work: Callable[[], Any]) -> Any:
    loop = asyncio.get_running_loop()
    future: asyncio.Future[tuple[Any, BaseException | None]] = loop.create_future()

    def deliver(result: Any, error: BaseException | None) -> None:
        if not future.done():
            future.set_result((result, error))

    def run() -> None:
        result = error = None
        try:
            result = work()
        except BaseException as raised:
            error = raised
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(deliver, result, error)

    # Unlike an executor's, a daemon thread that hangs does not keep the process from ending.
    threading.Thread(target=run, daemon=True).start()
    result, error = await future
    if error is not None:
        raise error
    return result
