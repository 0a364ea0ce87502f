"""Care of this package's sockets: ending a wait from another thread, and not leaving them to a forked child."""

import contextlib
import os
import select
import socket
import threading
import weakref
from collections.abc import Iterator

_open: "weakref.WeakSet[socket.socket]" = weakref.WeakSet()


def track(sock: socket.socket) -> socket.socket:
    _open.add(sock)
    return sock


def _close_inherited() -> None:
    # A child's copy would keep a dead parent's poll open, and the server would hand tasks to nobody.
    for sock in list(_open):
        if (descriptor := sock.detach()) >= 0:
            os.close(descriptor)


os.register_at_fork(after_in_child=_close_inherited)


def has_input(sock: socket.socket | None) -> bool:
    """True too if either end has closed it."""
    if sock is None or sock.fileno() < 0:
        return True
    poller = select.poll()
    poller.register(sock, select.POLLIN)
    return bool(poller.poll(0))


class HungUp(Exception):
    """The request was given up on purpose."""


class Line:
    """Lets another thread hang up on requests, so that the server sees that nobody waits for them."""

    def __init__(self) -> None:
        self.hung_up = threading.Event()
        self.is_in_doubt = False
        """The ledger may have acted on a request whose reply was lost, whatever it says to a later one."""
        self._lock = threading.Lock()
        self._sockets: set[socket.socket] = set()

    def hang_up(self) -> None:
        with self._lock:
            self.hung_up.set()
            for sock in self._sockets:
                with contextlib.suppress(OSError):
                    # Not a TLS socket's own method, which would take its state away from the thread that reads.
                    socket.socket.shutdown(sock, socket.SHUT_RDWR)

    @contextlib.contextmanager
    def holding(self, sock: socket.socket) -> Iterator[None]:
        with self._lock:
            if self.hung_up.is_set():
                raise HungUp
            self._sockets.add(sock)
        try:
            yield
        finally:
            with self._lock:
                self._sockets.discard(sock)
