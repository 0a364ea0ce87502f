"""Units, currencies, bounds from labels, near repeats, and mistakes in the rules about money."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

from support.case import PROVABLE, Sandbox, order
from support.ledger import eventually
from support.shop import CAP, ShopCase


class Units(ShopCase):
    def assert_shown(self, rows, **changes):
        server = self.serve(currency="${args.currency}", **changes)
        for number, (amount, currency, text) in enumerate(rows):
            with self.subTest(text):
                answer = server.call(order(str(number), amount, currency=currency))
                self.assert_has(server.show(answer), amount=amount, amount_text=text)
        self.assert_paid(*(amount for amount, _, _ in rows))

    def test_minor_units(self):
        rows = [
            (15000, "USD", "$150.00"),
            (5, "usd", "$0.05"),
            (5000, "JPY", "¥5,000"),
            (120050, "CHF", "1,200.50 CHF"),
            (1234, "KWD", "1.234 KWD"),
            (500, "UGX", "500 UGX"),
            (500, "isk", "5 ISK"),
            (9007199254740993, "USD", "$90,071,992,547,409.93"),
        ]
        self.assert_shown(rows, unit="minor", decimals={"ISK": 2})

    def test_major_units_are_never_rounded(self):
        self.assert_shown([(150, "USD", "$150.00"), (5000, "JPY", "¥5,000"), (0.125, "USD", "$0.125")], unit="major")

    def test_people_see_money_and_programs_the_number(self):
        server = self.serve(self.notify, unit="minor", approval="always", limits=[CAP | {"max_amount": 20000}])
        answer = server.call(order("A", 15000), status=202)
        for words in [["list"], ["totals"], ["show", answer["operation_id"]]]:
            self.assertIn("$150.00", self.ledger.run(*words).stdout, words)
        notice = self.notice("approval_wanted")
        self.assert_has(notice, amount="15000", currency="USD", amount_text="$150.00")
        self.assertIn("of $150.00 (", notice["text"])
        self.assertIn(",15000,USD,", server.get("/v1/export?format=csv"))
        self.assertIn("$200.00", server.call(order("A", 5001), status=422)["error"]["message"])

    def test_a_currency_in_another_case_is_no_new_write_and_no_new_allowance(self):
        server = self.serve(unit="minor", currency="${args.currency}", limits=[CAP | {"max_amount": 1000}])
        server.call(order("A", 600, currency="usd"))
        self.assert_has(server.call(order("A", 600, currency="USD")), replayed=True)
        server.call(order("A", 401, currency="Usd"), status=422)
        server.call(order("A", 400, currency="USD"))
        server.call(order("A", 900, currency="JPY"))
        self.assertCountEqual([row["amount_text"] for row in server.get("/v1/totals")["totals"]], ["$10.00", "¥900"])

    def test_a_currency_from_the_outcome_splits_totals_but_not_limits(self):
        currencies = iter(["usd", "jpy"])
        self.provider.routes["POST /refunds"] = lambda exchange: exchange.reply(
            self.provider.commit(json.loads(exchange.body) | {"currency": next(currencies)})
        )
        limits = [{"per": "tenant", "max_amount": 20000}]
        server = self.serve(unit="minor", currency="${outcome.currency}", approval={"above": 5000}, limits=limits)
        waiting = server.call(order("A", 15000), status=202)
        self.assert_has(server.show(waiting), amount_text="15,000 minor units")
        self.rule(waiting, "approve")
        server.await_status(waiting, "succeeded")
        server.call(order("B", 5000))
        server.call(order("C", 1), status=422)
        totals = self.crash_and_restart().get("/v1/totals")["totals"]
        self.assertCountEqual([row["amount_text"] for row in totals], ["$150.00", "¥5,000"])

    def test_a_currency_from_the_facts_has_its_own_allowance(self):
        limits = [{"per": "tenant", "max_amount": 500}]
        server = self.serve(unit="minor", currency="${facts.currency}", facts=self.facts(), limits=limits)
        for name, currency, status in [("A", "usd", 200), ("B", "JPY", 200), ("C", "USD", 422)]:
            self.record["currency"] = currency
            server.call(order(name), status=status)
        self.assertCountEqual([row["amount_text"] for row in server.get("/v1/totals")["totals"]], ["$5.00", "¥500"])

    def test_a_changed_unit_applies_to_earlier_operations_only_if_they_had_none(self):
        answers = []
        for name, unit in [("A", None), ("B", "minor"), ("C", "major")]:
            self.configure(unit=unit)
            answers.append(self.ledger.call(order(name)))
        self.assertEqual(
            [self.ledger.show(each).get("amount_text") for each in answers], ["$500.00", "$5.00", "$500.00"]
        )
        self.assert_has(self.ledger.json("totals")["totals"][0], amount=1500, amount_text="$1,005.00")


class Labels(ShopCase):
    def test_the_application_sets_a_limit_for_each_call(self):
        server = self.serve(limits=[{"per": "actor", "max_amount": "${context.labels.budget}"}])
        for labels in [{}, {"budget": "plenty"}, {"budget": True}, {"budget": ""}]:
            self.assert_refused(
                server.call(order("A"), context={"actor": "u", "labels": labels}, status=403), "forbidden"
            )
        for name, budget, status in [("A", 500, 200), ("B", "999", 422), ("B", "1000", 200)]:
            server.call(order(name), context={"actor": "u", "labels": {"budget": budget}}, status=status)
        self.assert_has(server.call(order("A"), context={"actor": "u"}), replayed=True)
        self.assert_effects("A", "B")

    def test_a_threshold_that_is_missing_asks_a_person(self):
        server = self.serve(approval={"above": "${context.labels.trust}"})
        for name, labels, status in [("A", {"trust": 500}, 200), ("B", {"trust": 499}, 202), ("C", {}, 202)]:
            server.call(order(name), context={"labels": labels}, status=status)
        self.assert_effects("A")


class NearRepeats(ShopCase):
    def test_each_further_refund_must_name_the_latest(self):
        first = self.serve(similar="1h").call(order("A", 500))
        server = self.crash_and_restart()
        near = server.call(order("A", 499), status=409)
        self.assert_refused(near, "similar")
        self.assert_has(near, operation_id=first["operation_id"], outcome_id="re_1", result=first["result"])
        self.assertIn("repeat_of", near["message"])
        second = server.call(order("A", 499, repeat_of=first["operation_id"]))
        self.assert_has(server.call(order("A", 499)), replayed=True, outcome_id="re_2")
        stale = server.call(order("A", 498, repeat_of=first["operation_id"]), status=409)
        self.assert_has(stale, operation_id=second["operation_id"])
        self.assert_has(server.call(order("A", 500)), replayed=True, outcome_id="re_1")
        self.assert_paid(500, 499)

    def test_of_near_repeats_that_race_one_goes(self):
        server = self.serve(similar="1h")
        server.token("caller")
        with ThreadPoolExecutor(10) as pool:
            list(pool.map(lambda amount: server.call(order("A", amount), status=None), range(1, 11)))
        self.assert_effects("A")

    def test_other_orders_tenants_tools_and_failures_are_not_near(self):
        self.ledger.configure({"refund": self.tool(similar="1h"), "credit": self.tool(similar="1h")})
        server = self.ledger.serve()
        self.provider.faults.append(400)
        self.assert_has(server.call(order("A", 1)), status="failed")
        server.call(order("A", 2))
        server.call(order("B", 3))
        server.call(order("A", 4), context={"tenant": "north"})
        server.call(order("A", 5), tool="credit")
        self.assert_paid(2, 3, 4, 5)

    def test_another_orders_refund_is_no_ticket(self):
        server = self.serve(similar="1h")
        server.call(order("A"))
        for other in [server.call(order("B"))["operation_id"], "op_invented"]:
            self.assert_has(server.call(order("A", 499), repeat_of=other, status=None), status="refused")
        self.assert_effects("A", "B")

    def test_a_pending_refund_is_near_until_it_fails(self):
        server = self.serve(similar="1h", **PROVABLE)
        self.provider.faults.append("pending")
        pending = server.call(order("A", 500), status=202)
        self.assert_has(server.call(order("A", 499), status=409), operation_id=pending["operation_id"])
        self.provider.effects[0]["status"] = "failed"
        server.await_status(pending, "failed")
        server.call(order("A", 499))

    def test_a_success_stays_near_when_a_later_write_fails(self):
        server = self.serve(similar="1h")
        first = server.call(order("A", 500))
        self.provider.faults.append(400)
        self.assert_has(server.call(order("A", 499), repeat_of=first["operation_id"]), status="failed")
        self.assert_has(server.call(order("A", 498), status=409), operation_id=first["operation_id"])

    def test_a_success_stays_near_when_a_later_write_bounces(self):
        server = self.serve(similar="1h", **PROVABLE)
        first = server.call(order("A", 500))
        self.provider.faults.append("pending")
        second = server.call(order("A", 499), repeat_of=first["operation_id"], status=202)
        self.provider.effects[1]["status"] = "failed"
        server.await_status(second, "failed")
        self.assert_has(server.call(order("A", 498), status=409), operation_id=first["operation_id"])

    def test_the_window_ends(self):
        server = self.serve(similar="200ms")
        server.call(order("A", 500))
        eventually(lambda: server.call(order("A", 499), status=None)["ok"])
        self.assert_paid(500, 499)

    def test_the_model_is_offered_repeat_of_unless_that_is_declined(self):
        for choice, offered in [(None, True), (False, False)]:
            self.configure(similar="1h", model_may_repeat=choice)
            self.assertEqual("repeat_of" in self.ledger.run("tools", "--format", "anthropic").stdout, offered)

    def test_a_new_configuration_has_it_and_a_unit(self):
        shop = Sandbox(self.ledger)
        first = self.ledger.call({"order_id": "A", "line": 1, "amount": 500}, tool="refund_order")
        near = self.ledger.call({"order_id": "A", "line": 2, "amount": 500}, tool="refund_order", status=1)
        self.assert_refused(near, "similar")
        self.assert_has(self.ledger.show(first), amount_text="$5.00")
        self.assert_has(shop.ask("/counts"), effects=1)


class Mistakes(ShopCase):
    AMOUNT, RESOURCE = 'amount: "${args.amount}"', 'resource: "${args.order}"'
    FACTS = "facts: {command: [cat]}"

    def test_check_names_the_line(self):
        amount, resource, facts = self.AMOUNT, self.RESOURCE, self.FACTS
        for *sound, wrong, complaint in [
            (amount, "unit: cents", "minor"),
            ("unit: minor", "amount"),
            (amount, "decimals: {ISK: 2}", "unit"),
            (amount, "unit: minor", "decimals: {ISK: -1}", "ISK"),
            (amount, "unit: minor", "decimals: {ISK: 1000000}", "ISK"),
            (amount, 'currency: "${facts.currency}"', "facts"),
            (facts, 'amount: "${facts.total}"', "may refer only"),
            ('resource: "${outcome.id}"', "may refer only"),
            ("facts: {require: {/state: paid}}", "facts"),
            ("facts: {command: [cat], requires: {}}", 'nearest is "require"'),
            ("facts: {command: [cat], require: {state: paid}}", "state"),
            ('facts: {command: [cat], require: {/id: "${op.id}"}}', "op.id"),
            ('facts: {command: [cat], require: {/id: "${env.PATH}"}}', "may refer only"),
            ('facts: {http: {url: "http://127.0.0.1/${op.id}"}}', "op.id"),
            ('facts: {http: {url: "http://127.0.0.1/${facts.id}"}}', "facts"),
            ("facts: {command: [cat], caller: true}", "facts"),
            (amount, 'limits: [{per: tenant, max_amount: "${facts.total}"}]', "facts"),
            (amount, 'limits: [{per: tenant, max_amount: "${args.amount}"}]', "max_amount"),
            (amount, facts, 'limits: [{per: tenant, max_amount: "${facts.total}00"}]', "max_amount"),
            ('limits: [{per: tenant, max_count: "${context.actor}"}]', "max_count"),
            (amount, 'approval: {above: "${args.limit}"}', "above"),
            ("approval: {above: 5}", "amount"),
            (amount, "approval: {per: tenant}", "above"),
            (amount, "approval: {above: 5, per: resource}", "resource"),
            (amount, "approval: {above: 5, within: 1h}", "per"),
            ("approval: {approvers: 0}", "approvers"),
            ("approval: {approvers: 11}", "approvers"),
            ("approval: {expires_after: 5}", "duration"),
            ("similar: 10m", "resource"),
            (resource, "similar: true", "duration"),
            ("pause_on: [failed]", "duplicate_effect"),
        ]:
            with self.subTest(wrong):
                lines = ["send: {command: [cat]}", *sound, wrong]
                self.ledger.config.write_text("tools:\n  refund:\n" + "".join(f"    {line}\n" for line in lines))
                said = self.ledger.run("check", status=2).stderr
                self.assertRegex(said, rf"opledger.yaml, line {len(lines) + 2}: .*{re.escape(complaint)}")

    def test_a_console_url_must_be_one(self):
        self.ledger.config.write_text("tools: {}\nconsole_url: ledger.example\n")
        self.assertRegex(self.ledger.run("check", status=2).stderr, "line 2: .*console_url")
