"""The adapter inside the OpenAI Agents SDK, whose real client talks to a scripted model."""

import asyncio

from agents import Agent, OpenAIResponsesModel, RunConfig, Runner
from fakes import outputs_in, responses_script, scripted_model
from openai import AsyncOpenAI
from support import calls_of, define_partial_refund, define_refund

from opledger.openai_agents import as_tool


def run_agent(tool, *asked, **options):
    async def run(url):
        async with AsyncOpenAI(base_url=url, api_key="none") as client:
            agent = Agent(name="Support", model=OpenAIResponsesModel("m", client), tools=[tool])
            return await Runner.run(agent, "Refund A1", run_config=RunConfig(tracing_disabled=True), **options)

    with scripted_model(*responses_script(*asked)) as (url, requests):
        assert asyncio.run(run(url)).final_output == "Done."
    return requests


def test_a_retry_under_a_new_id_has_one_effect(ledger, shop):
    shop.misbehave("drop_after")
    tool = as_tool(define_refund(ledger, shop), context=lambda run: {"actor": run.context["user"]})
    with ledger.context(request="r1"):
        requests = run_agent(tool, context={"user": "ann"})
    (offered,) = requests[0]["tools"]
    assert (offered["strict"], list(offered["parameters"]["properties"])) == (True, ["order_id", "amount", "reason"])
    told = [(answer["outcome_id"], answer["replayed"]) for answer in outputs_in(requests[-1]).values()]
    assert told == [("re_1", False), ("re_1", True)]
    assert calls_of(ledger) == [("call_1", "ann", "r1"), ("call_2", "ann", "r1")]
    assert shop.requests == shop.effects == 1


def test_an_unknown_outcome_is_a_value(ledger, shop):
    shop.misbehave("drop_after")
    requests = run_agent(as_tool(define_refund(ledger, shop, with_lookup=False)))
    assert [answer["status"] for answer in outputs_in(requests[-1]).values()] == ["needs_review"] * 2
    assert shop.effects == 1


def test_the_model_can_insist_on_a_near_repeat(ledger, shop):
    refund = define_partial_refund(ledger, shop, similar="10m")
    first = refund("A1", 500).operation_id
    asked = [{"order_id": "A1", "amount": 499, "repeat_of": repeated} for repeated in (None, first, first)]
    requests = run_agent(as_tool(refund), *asked)
    assert "repeat_of" in requests[0]["tools"][0]["parameters"]["properties"]
    told = [(answer["status"], answer["outcome_id"]) for answer in outputs_in(requests[-1]).values()]
    assert (told, shop.effects) == ([("refused", "re_1"), ("succeeded", "re_2"), ("succeeded", "re_2")], 2)


def test_an_absent_ledger_is_a_value_and_nothing_runs(ledger, shop):
    tool = as_tool(define_refund(ledger, shop))
    ledger.close()
    assert "make no different call" in outputs_in(run_agent(tool)[-1])["call_1"]["message"]
    assert shop.requests == 0
