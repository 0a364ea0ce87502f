"""`protect` as middleware. It is apart, since it needs the package `langchain`, and not only its core."""

from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest
from langgraph.prebuilt.tool_node import ToolCallRequest

from .protection import Protection


class ProtectMiddleware(AgentMiddleware[Any, Any]):
    def __init__(self, protection: Protection[Any]) -> None:
        self._protection = protection
        self._is_started = False
        self._latest: dict[str, tuple[object, Any]] = {}
        """By name: a tool, and what takes its place."""

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Any]) -> Any:
        self._start(request)
        return handler(request)

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[Any]]
    ) -> Any:
        self._start(request)
        return await handler(request)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        return handler(self._protected(request))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        return await handler(self._protected(request))

    def _start(self, request: ModelRequest[Any]) -> None:
        """Middleware first sees the tools here."""
        if not self._is_started:
            self._protection.of_all(request.tools)
            self._is_started = True

    def _protected(self, request: ToolCallRequest) -> ToolCallRequest:
        if (tool := request.tool) is None:
            return request
        known, protected = self._latest.get(tool.name, (None, None))
        if known is not tool:
            protected = self._protection.of(tool)
            self._latest[tool.name] = (tool, protected)
        return request.override(tool=protected)
