"""Durations, as Python's callers give them and as the ledger reads them."""

import math
import re
from datetime import timedelta
from typing import TypeAlias

Duration: TypeAlias = str | float | timedelta
"""Text such as `250ms`, `30s`, `5m`, `24h` or `7d`; a number of seconds; or a `timedelta`."""

_UNIT_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}


def seconds(duration: Duration) -> float:
    if isinstance(duration, timedelta):
        duration = duration.total_seconds()
    if isinstance(duration, str):
        if match := re.fullmatch(r"(\d+(?:\.\d+)?) ?(ms|s|m|h|d)", duration):
            return float(match[1]) * _UNIT_SECONDS[match[2]]
    elif not isinstance(duration, bool) and 0 <= duration < math.inf:
        return duration
    raise ValueError(f"{duration!r} is not a duration. Give seconds, a timedelta, or text such as '30s' or '24h'.")


def spelled(duration: Duration) -> str:
    return f"{round(seconds(duration) * 1000)}ms"
