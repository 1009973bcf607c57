"""Futures in asyncio's event loops."""

import os
from collections.abc import Generator
from typing import Any

from kiln._core import Future

# An await takes two descriptors, which a service needs for its sockets. Past this many, awaits sleep instead.
_MOST_WATCHED = 128
_watched: set[int] = set()


async def _until_readable(future: Future) -> None:
    import asyncio  # slow to import, and by now loaded

    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    descriptor = future.open_fd()
    _watched.add(descriptor)
    try:
        loop.add_reader(descriptor, readable.set)
        await readable.wait()
    finally:
        loop.remove_reader(descriptor)
        _watched.discard(descriptor)
        os.close(descriptor)


async def _wait(future: Future) -> None:
    import asyncio

    while not future.done():
        await (_until_readable(future) if len(_watched) < _MOST_WATCHED else asyncio.sleep(0.02))
    future.wait()


def await_future(self: Future, /) -> Generator[Any, None, None]:
    """Let other tasks run until the work has ended, and raise its error, if any."""
    return _wait(self).__await__()
