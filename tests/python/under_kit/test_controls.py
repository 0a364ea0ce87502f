"""The kit's controls, as a user's tests have them."""

import asyncio
import multiprocessing
import threading

import pytest
from provider import by_reference, define_refund
from support import eventually, run_python, statuses

from opledger import Ledger, LedgerError
from opledger.testing import Crash

at_import = Ledger()


@at_import.tool(identity=["order"])
def ship(order: str):
    return "shipped"


@pytest.mark.parametrize("_", range(2))
def test_a_ledger_from_import_is_fresh_for_each_test(ledger_kit, _):
    assert (ledger_kit.runs(ship), statuses(at_import)) == (0, [])
    assert [Ledger().call("ship", {"order": "A1"}).replayed, ship("A1").replayed] == [False, True]
    assert ledger_kit.runs("ship") == 1


def test_ledgers_share_what_they_would_share_and_keep_it_when_closed(pay, tmp_path):
    for store in ("a", "b", "a"):
        with Ledger(store=tmp_path / store) as ledger:
            assert define_refund(ledger, pay)("A1").ok
    assert (pay.count(), list(tmp_path.iterdir())) == (2, [])


def test_the_configuration_holds_and_sees_the_tests_environment(ledger_kit, pay, tmp_path, monkeypatch):
    config = tmp_path / "opledger.yaml"
    config.write_text("store: ${env.STORE}\ntools: {refund: {send: caller, approval: always}}")
    with Ledger(config=config) as ledger:
        monkeypatch.setenv("STORE", str(tmp_path / "real"))
        assert define_refund(ledger, pay)("A1").status == "awaiting_approval"
    assert list(tmp_path.iterdir()) == [config]


def test_processes_that_a_test_starts_join_its_ledger():
    assert ship("A1").ok
    child = "from opledger import Ledger; print(Ledger().call('ship', {'order': 'A1'}).replayed)"
    assert run_python("-c", child) == "True\n"
    forked = multiprocessing.get_context("fork").Process(target=ship, args=("A2",))
    forked.start()
    forked.join()
    assert statuses(at_import) == ["succeeded", "succeeded"]


def test_a_lost_reply_is_a_doubt_until_the_lookup_finds_it(ledger_kit, ledger, pay):
    refund = define_refund(ledger, pay, finds=by_reference)
    ledger_kit.lose_reply(refund)
    assert (refund("A1").status, pay.count()) == ("unknown", 1)
    ledger_kit.advance("1s")
    assert (statuses(ledger), ledger_kit.runs(refund)) == (["succeeded"], 1)


def test_a_crash_before_the_effect_is_sent_afresh_only_after_the_quiet_time(ledger_kit, ledger, pay):
    refund = define_refund(ledger, pay, finds=by_reference, commit_within="10m")
    ledger_kit.crash_before()
    with pytest.raises(Crash):
        refund("A1")
    assert refund("A1").status == "sending"
    ledger_kit.advance("10m")
    assert (statuses(ledger), pay.count()) == (["unknown"], 0)
    ledger_kit.advance("1m")
    assert (statuses(ledger), pay.count()) == (["succeeded"], 1)


@pytest.mark.parametrize(("wait", "status"), [(True, "succeeded"), (False, "needs_review")])
def test_steps_let_a_resend_use_its_key_and_one_jump_outlasts_that(ledger_kit, ledger, pay, wait, status):
    refund = define_refund(ledger, pay, sends_key=True, key_lifetime="1h")
    ledger_kit.crash_after(refund)
    with pytest.raises(Crash):
        refund("A1")
    ledger_kit.advance("2h", wait=wait)
    ledger_kit.settle()
    assert (statuses(ledger), ledger_kit.runs(refund), pay.count()) == ([status], 1 + wait, 1)


def test_approvals_denials_and_a_crash_in_the_background(ledger_kit, ledger, pay):
    refund = define_refund(ledger, pay, approval="always")
    first, second, _ = refund("A1"), refund("A2"), refund("A3")
    ledger_kit.approve(first)
    ledger_kit.deny(second.operation_id, note="No.")
    ledger_kit.crash_after(refund)
    ledger_kit.approve()
    assert (statuses(ledger), pay.count()) == (["succeeded", "denied", "sending"], 2)
    with pytest.raises(LedgerError, match="No write awaits"):
        ledger_kit.approve()


def test_a_hold_lapses_on_the_tests_own_loop(ledger_kit, ledger):
    loops = []

    @ledger.tool(undoes={"tool": "reserve", "outcome_id": "${args.id}"})
    async def release(id: str):
        loops.append(asyncio.get_running_loop())

    @ledger.tool(hold="15m", undo={"tool": release, "arguments": {"id": "${op.outcome_id}"}})
    async def reserve(op):
        return op.succeeded("h1")

    async def scenario():
        await reserve()
        await ledger_kit.aadvance("14m")
        assert loops == []
        await ledger_kit.aadvance("2m")
        assert loops == [asyncio.get_running_loop()]

    asyncio.run(scenario())


def test_settling_waits_for_a_function_that_runs_in_the_background(ledger_kit, ledger):
    began, may_end = threading.Event(), threading.Event()
    slow = ledger.tool(lambda: began.set() or may_end.wait(), name="slow", approval="always")
    ledger.approve(slow().operation_id)
    eventually(began.is_set)
    threading.Timer(0.1, may_end.set).start()
    ledger_kit.settle()
    assert statuses(ledger) == ["succeeded"]


def test_a_ledger_that_a_test_leaves_open_takes_no_later_tests_tasks(ledger_kit, pay):
    define_refund(Ledger(), pay)("A1")
    ledger_kit.renew()
    assert Ledger().call("refund", {"order": "A1"}).error.code == "unknown_tool"


def test_a_mistyped_name_does_not_pass(ledger_kit):
    with pytest.raises(LedgerError, match="shp"):
        ledger_kit.runs("shp")
    with pytest.raises(AssertionError, match=r"lose_reply\(shp\) never struck"), ledger_kit.test():
        ledger_kit.lose_reply("shp")
        ship("A1")
