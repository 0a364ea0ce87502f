"""An agent that knows nothing of the ledger, but for one line. usage: support_agent.py SHOP_URL USER ACT [AMOUNT...]"""

import asyncio
import json
import os
import signal
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))
from agents import Agent, RunConfig, RunContextWrapper, RunHooks, Runner, RunState, SQLiteSession, function_tool
from fakes import agents_model, calls, says, told
from support import RULES, Shop

from opledger.openai_agents import approval_of, protect

shop, (user, act), saved = Shop(sys.argv[1]), sys.argv[2:4], Path("state.json")


@function_tool
def refund_order(run: RunContextWrapper[dict], order_id: str, amount: int) -> str:
    """Refund an order."""
    if amount <= 0:
        raise ValueError("The amount does not add up.")
    refund = shop.refund(order_id, amount)
    if act == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    return f"{refund['id']} by {run.context['user']}"


class Hooks(RunHooks):
    async def on_tool_end(self, *_):
        if act == "die after":
            os.kill(os.getpid(), signal.SIGKILL)


tools = [refund_order]
tools = protect(tools, rules=RULES, fails_on=ValueError)


async def main(model):
    agent, given = Agent(name="Support", model=model, tools=tools), "Refund A1"
    settings = {"run_config": RunConfig(group_id="t1"), "session": SQLiteSession("t1", "session.db"), "hooks": Hooks()}
    if act == "resume":
        given = await RunState.from_string(agent, saved.read_text(), context_override={"user": user})
        for interruption in given.get_interruptions():
            assert approval_of(interruption)
            given.reject(interruption)
    else:
        settings["context"] = {"user": user}
    result = await Runner.run(agent, given, **settings)
    saved.write_text(result.to_state().to_string())
    return [approval_of(each) for each in result.interruptions]


script = [calls("refund_order", order_id="A1", amount=int(each)) for each in sys.argv[4:]]
with agents_model(*script, says("Done.")) as (model, requests):
    pauses = asyncio.run(main(model))
print(json.dumps({"told": told(requests), "pauses": pauses}))
