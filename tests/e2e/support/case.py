"""What every test starts with: an empty folder, a provider, and a refund tool to vary."""

import json
import tempfile
import unittest
import urllib.request

from support.ledger import Ledger
from support.provider import Provider

LIST = {"http": {"url": "/refunds"}, "items": "/data", "match": {"/reference": "${op.id}"}, "pages": "single"}
STATES = {"from": "/status", "succeeded": ["succeeded"], "pending": ["pending"], "failed": ["failed"]}
# With these a tool settles every doubt by itself.
PROVABLE = {"lookup": LIST, "provider": {"commit_within": "200ms"}, "outcome": {"id": "/id", "state": STATES}}


def order(name, amount=500, **more):
    return {"order": name, "amount": amount, **more}


class Case(unittest.TestCase):
    def setUp(self):
        self.provider = Provider()
        self.addCleanup(self.provider.close)
        self.ledger = self.new_ledger()
        self.configure()

    def new_ledger(self):
        folder = tempfile.TemporaryDirectory(prefix="opledger-e2e-")
        self.addCleanup(folder.cleanup)
        return Ledger(folder.name, self.addCleanup)

    def tool(self, **changes):
        """A refund that declares nothing about its provider. A change to None removes the key."""
        text = {"type": "string"}
        properties = {"order": text, "amount": {"type": "number"}, "currency": text, "reason": text}
        body = {"order": "${args.order}", "amount": "${args.amount}", "reason": "${args.reason}"}
        request = {"url": "/refunds", "headers": {"Idempotency-Key": "${op.key}"}}
        declaration = {
            "parameters": {"type": "object", "properties": properties, "required": ["order", "amount"]},
            "identity": ["order"],
            "ignore": ["reason"],
            "resource": "order:${args.order}",
            "amount": "${args.amount}",
            "currency": "USD",
            "retry": {"first_delay": "20ms", "max_delay": "200ms"},
            "base_url": self.provider.url,
            "send": {"http": {**request, "json": {**body, "reference": "${op.id}"}}},
            "outcome": {"id": "/id"},
        }
        return {key: value for key, value in (declaration | changes).items() if value is not None}

    def configure(self, top=None, **changes):
        self.ledger.configure({"refund": self.tool(**changes)}, **(top or {}))

    def in_doubt(self, name, fault="drop_after"):
        self.provider.faults.append(fault)
        return self.ledger.call(order(name), status=3)

    def assert_effects(self, *orders):
        self.assertCountEqual([effect["order"] for effect in self.provider.effects], orders)

    def assert_has(self, actual, **wanted):
        self.assertEqual({name: actual.get(name) for name in wanted}, wanted, actual)

    def assert_refused(self, answer, code):
        self.assertEqual((answer["status"], answer.get("error", {}).get("code")), ("refused", code), answer)


class Sandbox:
    """`opledger sandbox`, with the configuration that `opledger init` writes pointed at it."""

    def __init__(self, ledger, *words):
        self.url = ledger.start("sandbox", "--listen", "127.0.0.1:0", *words).stdout.readline().split()[-1]
        ledger.run("init", "--force")
        text = ledger.config.read_text().replace("http://127.0.0.1:7412", self.url)
        ledger.config.write_text(text.replace("127.0.0.1:7411", "127.0.0.1:0"))

    def ask(self, path, body=None):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(self.url + path, None if body is None else json.dumps(body).encode()) as response:
            return json.load(response)
