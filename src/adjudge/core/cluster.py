"""Connects to the user's Dask cluster."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from adjudge.core.errors import InputError, missing_extra
from adjudge.core.references import MODULE_PREFIX
from adjudge.core.text import one_line

_SECONDS_TO_CONNECT = 10
_SECONDS_FOR_A_WORKER = 60


@contextmanager
def dask_client(address: str | None) -> Iterator[Any]:
    """A client of the scheduler at `address`, which has a worker; None without an address."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise missing_extra("--dask", "dask") from None
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler at {address} ({one_line(str(error))})") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
        except TimeoutError:
            raise InputError(f"the Dask scheduler at {address} has no worker") from None
        yield client


def packed(work: object) -> bytes:
    """`work` for a worker, with the code of every `file.py:name` in it, which the worker lacks."""
    import cloudpickle

    for name, module in list(sys.modules.items()):
        if name.startswith(MODULE_PREFIX):
            cloudpickle.register_pickle_by_value(module)
    try:
        content: bytes = cloudpickle.dumps(work)
    except Exception as error:
        cause = one_line(f"{type(error).__name__}: {error}")
        raise InputError(
            f"the suite, system or grader cannot be sent to the workers ({cause}); "
            "open connections inside the function, or install its module on the workers"
        ) from error
    return content
