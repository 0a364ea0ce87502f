"""What the adapters share. A framework turns an exception into "try again", so an absent ledger becomes an answer."""

from typing import Any

from .answers import Answer, answer_without_ledger
from .attempt import log
from .context import Context
from .errors import Unavailable
from .tools import Arguments, LedgerTool

_BLOCKS = ("text", "image", "image_url", "file", "json", "document", "search_result")


def answer_for_model(tool: LedgerTool, arguments: Arguments, call_id: str | None, context: Context | None) -> Answer:
    try:
        return tool.call(arguments, call_id=call_id, context=context)
    except Unavailable as error:
        return _without_ledger(tool, error)


async def await_answer_for_model(
    tool: LedgerTool, arguments: Arguments, call_id: str | None, context: Context | None
) -> Answer:
    try:
        return await tool.acall(arguments, call_id=call_id, context=context)
    except Unavailable as error:
        return _without_ledger(tool, error)


def _without_ledger(tool: LedgerTool, error: Unavailable) -> Answer:
    log.error("A call to %s was not answered. %s", tool.name, error)
    return answer_without_ledger()


def with_text_block(stored: Any, text: str) -> list[Any] | None:
    """None unless `stored` is a list of content blocks."""
    if isinstance(stored, list) and stored and all(isinstance(b, dict) and b.get("type") in _BLOCKS for b in stored):
        return [*stored, {"type": "text", "text": f"[{text}]"}]
    return None
