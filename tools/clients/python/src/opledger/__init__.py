"""Make a model's tool calls take effect at most once. Start with `Ledger`."""

from .answers import Answer, Check, Problem, Status, Turn, UndoneWrite, UndoReport
from .context import Context, carry_context
from .errors import LedgerError, Refused, Unavailable
from .ledger import Ledger
from .op import Op, Report
from .options import CallOptions, ToolOptions
from .tools import AsyncTool, LedgerTool, Tool
from .undoing import undo_report_of

__all__ = [
    "Answer",
    "AsyncTool",
    "CallOptions",
    "Check",
    "Context",
    "Ledger",
    "LedgerError",
    "LedgerTool",
    "Op",
    "Problem",
    "Refused",
    "Report",
    "Status",
    "Tool",
    "ToolOptions",
    "Turn",
    "Unavailable",
    "UndoReport",
    "UndoneWrite",
    "carry_context",
    "undo_report_of",
]
