"""A model that says what it is told to."""

from uuid import uuid4

from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage


class Model(GenericFakeChatModel):
    def bind_tools(self, tools, **_):
        return self


def calls(name, **arguments):
    return AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": f"call_{uuid4().hex}"}])


def model_saying(*script):
    return Model(messages=iter(script))


def told(state):
    return [message for message in state["messages"] if isinstance(message, ToolMessage)]
