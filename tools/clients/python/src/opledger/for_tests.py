"""The server in memory that stands in for a real one under the test kit, also in processes that a test starts."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path

from .errors import Unavailable
from .local_server import LocalServer, config_file, store_in

FOLDER_VARIABLE = "OPLEDGER_TEST_FOLDER"
CONFIG_VARIABLE = "OPLEDGER_TEST_CONFIG"


@dataclass(frozen=True)
class Target:
    """The real ledger that was meant. `Ledger`s that would share one share its stand-in."""

    name: str
    config: Path | None = field(compare=False)

    @classmethod
    def of(
        cls, url: str | None, store: str | os.PathLike[str] | None, config: str | os.PathLike[str] | None
    ) -> "Target":
        file = config_file(config or os.environ.get(CONFIG_VARIABLE))
        try:
            return cls(url or os.path.abspath(store_in(file) if store is None else store), file)
        except Unavailable:  # Such as a database, which the stand-in does not need.
            return cls(str(file), file)


class ForTestsServer(LocalServer):
    def __init__(self, folder: Path, target: Target) -> None:
        super().__init__(folder / hashlib.sha256(os.fsencode(target.name)).hexdigest()[:12], target.config)
        # Not one that has appeared in the present folder since the `Ledger` was made.
        self._config = target.config

    def _command(self) -> list[str]:
        command = [*super()._command(), "--for-tests"]
        try:
            self.store.mkdir(exist_ok=True)
        except FileNotFoundError:
            raise Unavailable(f"The test that {self.store} was for has ended.") from None
        return command

    def _folder_to_run_in(self) -> Path | None:
        # With no configuration, the server would read one from its working folder.
        return None if self._config else self.store

    def end(self) -> None:
        """Kills the server, if this process started it. It has nothing to save."""
        self.close()
        if self._started is not None:
            self._started.kill()
