"""The core of `protect`, which every framework's adapter uses. Start with `Adapter`."""

from .adapter import Adapter, Protection, ToolInfo
from .guard import Guard, Result
from .rules import ProtectOptions, Rule
from .turns import Call, Message

__all__ = ["Adapter", "Call", "Guard", "Message", "ProtectOptions", "Protection", "Result", "Rule", "ToolInfo"]
