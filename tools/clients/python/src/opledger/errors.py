"""What the client raises. The state of a write, even `unknown` or `refused`, is an `Answer` and never an exception."""


class LedgerError(Exception):
    """The base of this package's exceptions."""


class Unavailable(LedgerError):
    """The ledger could not be started or reached. It may have acted on the call, so make the same one again."""


class Crash(BaseException):
    """Raised only by the test kit, where the process would have died. No `except Exception` catches it."""


class Refused(LedgerError):
    """The ledger refused a declaration, a query or a ruling. `code` is the API's refusal code."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.message} ({self.code})"
