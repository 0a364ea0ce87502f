"""Make a model's tool calls take effect at most once. Start with `Ledger`."""

from .answers import Answer, Check, Problem, Status, Turn, UndoneWrite, UndoReport
from .context import Context, carry_context
from .errors import LedgerError, Refused, Unavailable
from .ledger import Ledger
from .op import Op, Report, current_op
from .options import CallOptions, ToolOptions
from .protection import Adapter, Call, Guard, Message, ProtectOptions, Result, Rule, ToolInfo
from .tools import AsyncTool, LedgerTool, Tool
from .undoing import undo_report_of

__all__ = [
    "Adapter",
    "Answer",
    "AsyncTool",
    "Call",
    "CallOptions",
    "Check",
    "Context",
    "Guard",
    "Ledger",
    "LedgerError",
    "LedgerTool",
    "Message",
    "Op",
    "Problem",
    "ProtectOptions",
    "Refused",
    "Report",
    "Result",
    "Rule",
    "Status",
    "Tool",
    "ToolInfo",
    "ToolOptions",
    "Turn",
    "Unavailable",
    "UndoReport",
    "UndoneWrite",
    "carry_context",
    "current_op",
    "undo_report_of",
]
