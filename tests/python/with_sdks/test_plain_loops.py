"""Loops on the plain `openai` and `anthropic` clients, which talk to a scripted model."""

import asyncio
import json

from anthropic import AsyncAnthropic
from fakes import outputs_in, refund_arguments, responses_script, scripted_model
from openai import OpenAI
from support import calls_of, define_partial_refund, define_refund


def test_openai_responses(ledger, shop):
    define_refund(ledger, shop)
    shop.misbehave("drop_after")
    with scripted_model(*responses_script()) as (url, requests), ledger.context(actor="ann", request="r1"):
        client, items = OpenAI(base_url=url, api_key="none"), [{"role": "user", "content": "Refund A1"}]
        while True:
            response = client.responses.create(model="m", input=items, tools=ledger.tools("openai-responses"))
            turn = ledger.turn("openai-responses", response)
            items += turn.items
            if turn.status != "ok":
                break
    assert (turn.status, response.output_text) == ("no_calls", "Done.")
    assert requests[1]["input"][1] == responses_script()[0]["output"][0]
    assert [answer["outcome_id"] for answer in outputs_in(requests[-1]).values()] == ["re_1", "re_1"]
    assert calls_of(ledger) == [("call_1", "ann", "r1"), ("call_2", "ann", "r1")]
    assert shop.requests == shop.effects == 1


def test_a_turn_reads_facts_and_lets_the_model_insist_on_a_near_repeat(ledger, shop):
    refund = define_partial_refund(ledger, shop, similar="10m")
    refund.facts(lambda order_id: {} if order_id == "A1" else None)
    first = refund("A1", 500).operation_id
    assert "repeat_of" in ledger.tools("openai-responses")[0]["parameters"]["properties"]
    asked = [("B2", None), ("A1", None), ("A1", first)]
    script = responses_script(*({"order_id": order, "amount": 499, "repeat_of": of} for order, of in asked))
    answers = [ledger.turn("openai-responses", response).answers[0] for response in script[:-1]]
    assert [answer.ok or answer.error.code for answer in answers] == ["precondition_failed", "similar", True]
    assert shop.effects == 2


def test_openai_chat_leaves_other_tools_to_the_application(ledger, shop):
    def call(id, name, arguments):
        return {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}

    def completion(*calls):
        message = {"role": "assistant", "content": None, "tool_calls": calls}
        return {"id": "chat", "choices": [{"index": 0, "finish_reason": "tool_calls", "message": message}]}

    define_refund(ledger, shop)
    first = completion(call("call_1", "refund_order", refund_arguments("damaged")), call("other", "weather", {}))
    with scripted_model(first, completion(call("call_2", "refund_order", refund_arguments("broken")))) as (url, _):
        client, turns = OpenAI(base_url=url, api_key="none"), []
        for _ in range(2):
            response = client.chat.completions.create(model="m", messages=[], tools=ledger.tools("openai-chat"))
            turns.append(ledger.turn("openai-chat", response, skip_unknown=True))
    assert [call["name"] for call in turns[0].unhandled] == ["weather"]
    assert [result["tool_call_id"] for turn in turns for result in turn.results] == ["call_1", "call_2"]
    assert (turns[1].answers[0].replayed, shop.requests) == (True, 1)


def test_anthropic_with_an_async_tool(ledger, shop):
    loops = []

    @ledger.tool(identity=["order_id"], ignore=["reason"])
    async def refund_order(order_id: str, amount: float, reason: str):
        loops.append(asyncio.get_running_loop())
        return shop.refund(order_id, amount)

    def message(block, stop_reason="tool_use"):
        return {"id": "msg", "type": "message", "role": "assistant", "content": [block], "stop_reason": stop_reason}

    def asking(id, reason):
        arguments = {**refund_arguments(reason), "amount": 19.99}
        return message({"type": "tool_use", "id": id, "name": "refund_order", "input": arguments})

    async def converse(url):
        messages = [{"role": "user", "content": "Refund A1"}]
        async with AsyncAnthropic(base_url=url, api_key="none") as client:
            while True:
                tools = ledger.tools("anthropic")
                response = await client.messages.create(model="m", max_tokens=100, messages=messages, tools=tools)
                turn = await ledger.aturn("anthropic", response)
                messages += turn.items
                if turn.status != "ok":
                    return asyncio.get_running_loop()

    script = [
        asking("call_1", "damaged"),
        asking("call_2", "broken"),
        message({"type": "text", "text": "Done."}, "end_turn"),
    ]
    with scripted_model(*script) as (url, requests):
        assert [asyncio.run(converse(url))] == loops
    history = requests[-1]["messages"]
    assert history[1]["content"] == script[0]["content"]
    assert [json.loads(history[place]["content"][0]["content"])["replayed"] for place in (2, 4)] == [False, True]
    assert shop.requests == 1
