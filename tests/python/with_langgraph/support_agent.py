"""An agent that knows nothing of the ledger, but for one line. usage: support_agent.py SHOP_URL USER ACT [AMOUNT...]"""

import json
import os
import pickle
import signal
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))
from langchain.agents import create_agent
from langchain.tools import ToolException, ToolRuntime, tool
from langchain_core.callbacks import BaseCallbackHandler
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from scripted import calls, model_saying, told
from support import RULES, Shop

from opledger.langchain import protect

shop, (user, act), saved = Shop(sys.argv[1]), sys.argv[2:4], Path("checkpoints")


class FileSaver(InMemorySaver):
    def save(self):
        saved.write_bytes(pickle.dumps(({k: dict(v) for k, v in self.storage.items()}, self.writes, self.blobs)))

    def load(self):
        for own, stored in zip((self.storage, self.writes, self.blobs), pickle.loads(saved.read_bytes()), strict=True):
            own.update(stored)


@tool
def refund_order(order_id: str, amount: int, runtime: ToolRuntime[dict]) -> str:
    """Refund an order."""
    if amount <= 0:
        raise ToolException("The amount does not add up.")
    refund = shop.refund(order_id, amount)
    if act == "die":
        die()
    return f"{refund['id']} by {runtime.context['user']}"


class Killer(BaseCallbackHandler):
    def on_tool_end(self, *_, **__):
        if act == "die after":
            die()


def die():
    checkpointer.save()
    os.kill(os.getpid(), signal.SIGKILL)


refund_order.handle_tool_error = True
tools = [refund_order]
tools = protect(tools, rules=RULES)

checkpointer = FileSaver()
if saved.exists():
    checkpointer.load()
model = model_saying(*(calls("refund_order", order_id="A1", amount=int(each)) for each in sys.argv[4:]), "Done.")
agent = create_agent(model, tools, checkpointer=checkpointer, context_schema=dict)
given = {"resume": Command(resume="no"), "continue": None}.get(act, {"messages": "Refund A1"})
config = {"configurable": {"thread_id": "t1"}, "callbacks": [Killer()]}
state = agent.invoke(given, config, context={"user": user}, durability="sync")
checkpointer.save()
pauses = [each.value for each in state.get("__interrupt__", ())]
print(json.dumps({"told": [message.content for message in told(state)], "pauses": pauses}))
