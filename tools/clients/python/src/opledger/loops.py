"""Bridges between the client's threads and the application's event loop."""

import asyncio
import concurrent.futures
import contextlib
import contextvars
import threading
from collections.abc import Awaitable, Callable, Iterator
from typing import Any, TypeVar

from .sockets import Line

R = TypeVar("R")

_HANG_UP_SECONDS = 1


class NeverStarted(Exception):
    """The loop did not get to the coroutine in time, and now never will."""


def running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


async def in_thread(work: Callable[[Line], R], give_back: Callable[[R], None] | None = None) -> R:
    """Runs `work` in a thread of its own. In a pool, calls that wait could starve the one that they wait for.

    After a cancellation, `give_back` gets the result that nobody else will. It must not block.
    """
    line = Line()
    future: concurrent.futures.Future[R] = concurrent.futures.Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work(line))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), name="opledger call", daemon=True).start()
    try:
        return await asyncio.wrap_future(future)
    except asyncio.CancelledError:
        if give_back is None:
            line.hang_up()
            raise
        future.add_done_callback(lambda done: None if done.exception() else give_back(done.result()))
        # Not at once: a task that was lost on its way here would be a doubt, though nothing ran.
        timer = threading.Timer(_HANG_UP_SECONDS, line.hang_up)
        timer.daemon = True
        timer.start()
        raise


class Loops:
    """Chooses where async functions run. The application's loop comes first, since its clients are bound to it."""

    def __init__(self) -> None:
        self._home: asyncio.AbstractEventLoop | None = None
        self._own: asyncio.AbstractEventLoop | None = None
        self._blocked: list[asyncio.AbstractEventLoop | None] = []
        self._lock = threading.Lock()

    def note_running(self) -> asyncio.AbstractEventLoop | None:
        loop = running_loop()
        if loop is not None and loop is not self._own:
            self._home = loop
        return loop

    @contextlib.contextmanager
    def blocking(self) -> Iterator[None]:
        """Marks this thread's loop, if it has one, as unable to run anything."""
        loop = running_loop()
        self._blocked.append(loop)
        try:
            yield
        finally:
            self._blocked.remove(loop)

    def run(self, work: Awaitable[R], loop: asyncio.AbstractEventLoop | None, may_start: Callable[[], bool]) -> R:
        """Waits for `work`, on `loop` if one is given and still runs."""
        loop = next((each for each in (loop, self._home) if self._is_free(each)), None) or self._own_loop()
        future: concurrent.futures.Future[R] = concurrent.futures.Future()
        tasks: list[asyncio.Task[Any]] = []  # A loop holds its tasks only weakly.

        async def run() -> None:
            if may_start() and future.set_running_or_notify_cancel():
                try:
                    future.set_result(await work)
                except BaseException as error:
                    future.set_exception(error)

        with contextlib.suppress(RuntimeError):  # It has just been closed.
            loop.call_soon_threadsafe(lambda: tasks.append(asyncio.create_task(run())))
        while not concurrent.futures.wait([future], timeout=0.1).done:
            if (loop.is_closed() or not may_start()) and future.cancel():
                if asyncio.iscoroutine(work):
                    work.close()
                raise NeverStarted
            if loop.is_closed() and not future.done():
                raise asyncio.CancelledError("The event loop was closed while the function ran.")
        return future.result()

    def close(self) -> None:
        with self._lock:
            if self._own is not None:
                self._own.call_soon_threadsafe(self._own.stop)
                self._own = None

    def _is_free(self, loop: asyncio.AbstractEventLoop | None) -> bool:
        return loop is not None and loop.is_running() and loop not in self._blocked

    def _own_loop(self) -> asyncio.AbstractEventLoop:
        with self._lock:
            # It is blocked when one async tool calls another without awaiting it.
            if self._own is None or self._own in self._blocked:
                self._own = asyncio.new_event_loop()
                threading.Thread(target=_serve, args=(self._own,), name="opledger loop", daemon=True).start()
            return self._own


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    with contextlib.closing(loop):
        loop.run_forever()
