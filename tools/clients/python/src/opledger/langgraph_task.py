"""What a tool can learn of the LangGraph task that runs it. All use of LangGraph's private config keys is here."""

import time
from collections.abc import Iterator
from typing import Any

from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, convert_to_messages
from langchain_core.runnables import RunnableConfig

from .answers import Json
from .protection import Message

_APPROVAL = "opledger_approval"
_FRESH_SECONDS = 60
_UUID_EPOCH_SECONDS = -12_219_292_800


class GraphTask:
    """Outside a graph it has no history, and cannot pause."""

    def __init__(self, config: RunnableConfig) -> None:
        self._settings = config.get("configurable", {})
        self._checkpointer: Any = self._settings.get("__pregel_checkpointer")
        self._scratchpad: Any = self._settings.get("__pregel_scratchpad")

    @property
    def thread(self) -> str | None:
        thread = self._settings.get("thread_id")
        return None if thread is None else str(thread)

    @property
    def is_resumed(self) -> bool:
        """Whether the task's checkpoint is an old one. Its id is a UUID of version 6, which begins with the time."""
        try:
            digits = self._checkpoint()["configurable"]["checkpoint_id"].replace("-", "")
            made_at = int(digits[:12] + digits[13:16], 16) / 1e7 + _UUID_EPOCH_SECONDS
        except (AttributeError, KeyError, ValueError):
            return False
        return time.time() - made_at > _FRESH_SECONDS

    def history(self) -> Iterator[Message]:
        try:
            messages = convert_to_messages(self._settings["__pregel_read"]("messages") or ())
        except (KeyError, TypeError, ValueError, NotImplementedError):
            return  # There is no graph, or its state has no messages.
        for message in messages:
            if isinstance(message, HumanMessage):
                yield Message("user", str(message.content))
            elif isinstance(message, ToolMessage):
                yield Message("result", str(message.text), message.tool_call_id)
            elif isinstance(message, AIMessage):
                # With no checkpointer, the graph may make up new ids in every run.
                yield Message("assistant", id=message.id if self._checkpointer else None)
                for call in message.tool_calls:
                    yield Message("call", id=call["id"], tool=call["name"], arguments=call["args"])

    def pause(self, approval: Json) -> None:
        """Interrupts the graph, if it could be resumed.

        Not with `interrupt()`, which matches resume values by position: once the write is approved this pause is not
        reached again, and the tool's own `interrupt()` would be given its value.
        """
        if self._checkpointer and self._scratchpad:
            from langgraph.errors import GraphInterrupt
            from langgraph.types import Interrupt

            raise GraphInterrupt([Interrupt.from_ns({"type": _APPROVAL, **approval}, self._settings["checkpoint_ns"])])

    def drop_resume_value(self) -> None:
        """If the task was last paused for an approval, the value that resumed it is for nobody."""
        if self._has_resume_value():
            self._drop(self._checkpointer.get_tuple(self._checkpoint()))

    async def adrop_resume_value(self) -> None:
        if self._has_resume_value():
            self._drop(await self._checkpointer.aget_tuple(self._checkpoint()))

    def _has_resume_value(self) -> bool:
        pad = self._scratchpad
        return bool(self._checkpointer and pad and (pad.resume or pad.get_null_resume(False) is not None))

    def _checkpoint(self) -> RunnableConfig:
        namespace = self._settings["checkpoint_ns"].rpartition("|")[0]
        place = {"checkpoint_ns": namespace, "checkpoint_id": self._settings["checkpoint_map"].get(namespace)}
        return {"configurable": {**self._settings, **place}}

    def _drop(self, saved: Any) -> None:
        task = self._settings["__pregel_task_id"]
        writes = {channel: value for by, channel, value in (saved and saved.pending_writes) or () if by == task}
        values = [each.value for each in writes.get("__interrupt__", ())]
        if any(isinstance(value, dict) and value.get("type") == _APPROVAL for value in values):
            self._scratchpad.get_null_resume(True)
            # A value that was given by the interrupt's id stands after those that the task has already used.
            del self._scratchpad.resume[len(writes.get("__resume__", ())) :]
