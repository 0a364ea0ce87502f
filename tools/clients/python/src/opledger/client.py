"""One process's connection to a ledger, with its tools and its threads."""

import atexit
import os

from .answers import Json
from .calls import Calls
from .definition import Definition
from .runner import Runner
from .servers import Connect
from .transport import unless_refused
from .watcher import Watcher
from .worker import Worker

open_clients: "set[Client]" = set()


class Client:
    def __init__(self, connect: Connect, autostart: bool) -> None:
        self._definitions: dict[str, Definition] = {}
        self.autostart = autostart
        self._connect = connect
        self.wire()
        open_clients.add(self)

    def wire(self) -> None:
        """Starts afresh, with the same tools."""
        self.transport = self._connect()
        self.runner = Runner(self.transport, self._definitions)
        self.worker = Worker(self.transport, self.runner, self._definitions)
        self.watcher = Watcher(self.transport, self.runner, self.worker)
        self.calls = Calls(self.transport, self.runner, self.worker, self.watcher, self._definitions)
        self.loops = self.runner.loops

    def define(self, definition: Definition) -> None:
        self._definitions[definition.name] = definition
        self.loops.note_running()
        if self.autostart:
            self.worker.start_soon()

    def is_current(self, definition: Definition) -> bool:
        return self._definitions[definition.name] is definition

    def definitions(self) -> list[Definition]:
        return list(self._definitions.values())

    def definition_of(self, name: str) -> Definition | None:
        return self._definitions.get(name)

    def get(self, path: str) -> Json:
        return unless_refused(self.transport.ask("GET", path))

    def close(self) -> None:
        open_clients.discard(self)
        self.disconnect()

    def disconnect(self) -> None:
        self.worker.stop()
        self.runner.close(self.transport.patience)
        self.watcher.close()
        self.transport.close()

    def forget_parent(self) -> None:
        """A forked child has none of the threads, and may have locks that they held. Its first call starts afresh."""
        self.transport.server.forget_parent()
        self.wire()


@atexit.register
def _close_all() -> None:
    for client in list(open_clients):
        client.close()


def _forget_parent() -> None:
    for client in open_clients:
        client.forget_parent()


os.register_at_fork(after_in_child=_forget_parent)
