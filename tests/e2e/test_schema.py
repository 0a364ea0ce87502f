"""docs/opledger.schema.json and the example in docs/configuration.md against what the binary accepts."""

import json
import re

from support.case import LIST, PROVABLE, Case
from support.description import ROOT
from support.schema import violations

SCHEMA = json.loads((ROOT / "docs/opledger.schema.json").read_text())


class ConfigurationSchema(Case):
    def problems(self):
        return violations(json.loads(self.ledger.config.read_text()), SCHEMA, SCHEMA)

    def test_both_accept_a_full_configuration(self):
        top = {
            "tokens": [{"name": "app", "token": "secret", "role": "caller", "tenants": "all"}],
            "tenants": {"north": {"key": "k"}},
            "retention": "90d",
            "notify": {"command": ["true"]},
        }
        limits = [{"per": "tenant", "max_count": 5, "within": "24h"}]
        self.configure(top, **PROVABLE, listing=LIST, limits=limits, approval={"above": 5}, repeat="1h")
        self.ledger.run("check")
        self.assertEqual(self.problems(), [])

    def test_both_accept_the_rules_about_money(self):
        top = {"console_url": "https://ledger.example", "tokens": [{"name": "a", "token": "a", "role": "approver"}]}
        self.configure(
            top,
            unit="minor",
            decimals={"ISK": 2},
            facts={"http": {"url": "/order"}, "absent": [409], "require": {"/state": "delivered"}},
            limits=[{"per": "resource", "max_amount": "${facts.total}", "max_count": "${context.labels.count}"}],
            approval={"above": "${facts.free}", "per": "actor", "within": "1d", "approvers": 2, "expires_after": "3d"},
            similar="10m",
            pause_on=["duplicate_effect", "needs_review"],
        )
        self.ledger.run("check")
        self.assertEqual(self.problems(), [])

    def test_the_manuals_example_is_valid(self):
        example = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/configuration.md").read_text(), re.DOTALL)[1]
        self.ledger.config.write_text(example)
        self.ledger.env["PAY_TOKEN"] = "unused"
        self.assertIn("no person is needed", self.ledger.run("check").stdout)

    def test_it_accepts_every_shipped_profile(self):
        for profile in self.ledger.json("profiles")["profiles"]:
            with self.subTest(profile["name"]):
                self.ledger.configure({"tool": self.ledger.json("profiles", profile["name"])})
                self.assertEqual(self.problems(), [])

    def test_both_refuse_mistakes(self):
        for change in [
            {"identiy": []},
            {"timeout": 5},
            {"repeat": "sometimes"},
            {"approval": "never"},
            {"approval": {"approvers": 11}},
            {"unit": "cents"},
            {"facts": {"url": "/order"}},
            {"similar": True},
            {"pause_on": ["failed"]},
            {"limits": [{"per": "tenant", "max_count": "${args.amount}"}]},
            {"limits": [{"per": "order", "max_count": 1}]},
            {"lookup": LIST | {"items": "data"}},
            {"send": {"http": {"url": "/refunds", "body": {}}}},
        ]:
            with self.subTest(change):
                self.configure(**change)
                self.ledger.run("check", status=2)
                self.assertTrue(self.problems())
