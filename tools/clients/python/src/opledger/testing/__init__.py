"""The test kit: a fresh ledger in memory for each test, with faults, a clock and approvals. Start with `install`."""

from ..errors import Crash
from .faults import LostReply
from .kit import Kit, install
from .trials import Trial

__all__ = ["Crash", "Kit", "LostReply", "Trial", "install"]
