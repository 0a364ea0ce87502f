"""What `protect` says in the log, once. These are warnings, which Python shows even where logging is not set up."""

import shlex

from ..attempt import log

_said: set[tuple[object, ...]] = set()


def say_once(message: str, *values: object) -> None:
    if (key := (message, *values)) not in _said:
        _said.add(key)
        log.warning(message, *values)


def advise_on_exception(tool: str, error: BaseException) -> None:
    kind = type(error).__name__
    say_once(
        "%s raised %s, so it is not known whether it took effect, and the same call is not run again. If that "
        "exception means that nothing was done, give `protect` fails_on=[%s], and settle the earlier ones with: %s",
        *(tool, kind, kind, shlex.join(["opledger", "resolve", "--tool", tool, "--error", kind, "--not-happened"])),
    )


def advise_on_value(tool: str) -> None:
    say_once(
        "%s returned a value that does not show whether it took effect, such as one with an error at its top. If such "
        "a value means that nothing was done, give `protect` a `fails_if` for it.",
        tool,
    )
