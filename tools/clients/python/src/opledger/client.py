"""One process's connection to a ledger, with its tools and its threads."""

import asyncio
import atexit
import os
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from . import exact_json
from .answers import Answer, Json
from .context import current_context
from .definition import Definition
from .durations import seconds, spelled
from .local_server import LocalServer
from .options import CallOptions, check_names
from .runner import Runner
from .sockets import Line
from .transport import RemoteServer, Transport, unless_refused
from .worker import Worker

PreparedCall: TypeAlias = Callable[[Line, asyncio.AbstractEventLoop | None], Answer]

_open_clients: "set[Client]" = set()


class Client:
    def __init__(self, server: LocalServer | RemoteServer, patience: float, autostart: bool) -> None:
        self._definitions: dict[str, Definition] = {}
        self._autostart = autostart
        self._wire(server, patience)
        _open_clients.add(self)

    def _wire(self, server: LocalServer | RemoteServer, patience: float) -> None:
        self.transport = Transport(server, patience)
        self.runner = Runner(self.transport, self._definitions)
        self.worker = Worker(self.transport, self.runner, self._definitions)
        self.loops = self.runner.loops

    def define(self, definition: Definition) -> None:
        self._definitions[definition.name] = definition
        self.loops.note_running()
        if self._autostart:
            self.worker.start_soon()

    def is_current(self, definition: Definition) -> bool:
        return self._definitions[definition.name] is definition

    def prepare_call(self, tool: str, arguments: Mapping[str, Any] | str | None, options: CallOptions) -> PreparedCall:
        """Reads the arguments and the context now, in the caller's thread. What it returns makes the call."""
        check_names(options, CallOptions)
        wait = None if (given := options.get("wait")) is None else seconds(given)
        is_ours = tool in self._definitions
        own_name = tool if is_ours else self._renamed_from(tool)
        members = {
            **options,
            "tool": tool,
            "arguments": arguments,
            "context": current_context(options.get("context")),
            "wait": None if wait is None else spelled(wait),
            "take_tasks": is_ours,
        }
        body = exact_json.dumps({name: value for name, value in members.items() if value is not None})

        def call(line: Line, loop: asyncio.AbstractEventLoop | None) -> Answer:
            answer = self.runner.call(body, wait, line, loop, is_repeatable=own_name is None or self.declare(own_name))
            assert isinstance(answer, Answer)
            return answer

        return call

    def declare(self, name: str) -> bool:
        """Whether this process's declaration holds. Under another's `repeat`, a repeated call could write again."""
        self.worker.start(name)
        return not self.worker.is_outdated(name)

    def definition_of(self, name: str) -> Definition | None:
        return self._definitions.get(name)

    def _renamed_from(self, name: str) -> str | None:
        return next((each.name for each in list(self._definitions.values()) if name in each.former_names), None)

    def get(self, path: str) -> Json:
        return unless_refused(self.transport.ask("GET", path))

    def close(self) -> None:
        _open_clients.discard(self)
        self.worker.stop()
        self.runner.close(self.transport.patience)
        self.transport.close()

    def forget_parent(self) -> None:
        """A forked child has none of the threads, and may have locks that they held. Its first call starts afresh."""
        if isinstance(self.transport.server, LocalServer):
            self.transport.server.forget_parent()
        self._wire(self.transport.server, self.transport.patience)


@atexit.register
def _close_all() -> None:
    for client in list(_open_clients):
        client.close()


def _forget_parent() -> None:
    for client in _open_clients:
        client.forget_parent()


os.register_at_fork(after_in_child=_forget_parent)
