"""Chooses the server that a `Ledger` talks to."""

import os
import ssl
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from .for_tests import FOLDER_VARIABLE, ForTestsServer, Target
from .local_server import LocalServer
from .transport import RemoteServer, Transport

Connect: TypeAlias = Callable[[], Transport]

redirect: Callable[[Target, float], Connect] | None = None
"""The test kit sets it, to stand in for every server."""


@dataclass(frozen=True)
class Address:
    url: str | None = None
    token: str | None = None
    store: str | os.PathLike[str] | None = None
    config: str | os.PathLike[str] | None = None
    tls: ssl.SSLContext | None = None

    def connector(self, patience: float, attaches: bool) -> Connect:
        """With `attaches`, a local server is started or joined now, and not at the first request."""
        wants_local = self.store is not None or self.config is not None
        if self.url and wants_local:
            raise ValueError("Give a URL, or a local store and configuration, not both.")
        url = None if wants_local else self.url or os.environ.get("OPLEDGER_URL")
        if redirect is not None:
            return redirect(Target.of(url, self.store, self.config), patience)
        server: LocalServer | RemoteServer
        if folder := os.environ.get(FOLDER_VARIABLE):  # A test under the kit has started this process.
            server = ForTestsServer(Path(folder), Target.of(url, self.store, self.config))
        elif url:
            server = RemoteServer(url, self.token or os.environ.get("OPLEDGER_TOKEN"), self.tls)
        else:
            server = LocalServer(self.store, self.config)
        if attaches and isinstance(server, LocalServer):
            server.attach()
        return lambda: Transport(server, patience)
