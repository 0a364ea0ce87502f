"""Declarations that change while several nodes share the store."""

import json

from cluster import DatabaseCase, eventually, request


def edit(node, **changes):
    path = node.folder / "opledger.yaml"
    settings = json.loads(path.read_text())
    settings["tools"]["refund"] |= changes
    path.write_text(json.dumps(settings))


class Edits(DatabaseCase):
    def test_reload_reaches_every_node_and_a_bad_file_none(self):
        nodes = [self.node().start().ready() for _ in range(2)]
        nodes[0].refund("A")
        edit(nodes[0], identity=["amount"])
        for command in ("check", "reload"):
            self.assertEqual(nodes[0].cli(command).returncode, 2)
        for node in nodes:
            edit(node, identity=["order"], approval="always", ignore_case=["order"])
        self.assertEqual(nodes[0].cli("reload").returncode, 0)
        for number, node in enumerate(nodes):
            eventually("a reload", lambda node=node: "has been reloaded" in (node.folder / "log").read_text())
            self.assertEqual(node.refund(f"B{number}")["status"], "awaiting_approval")
            self.assertTrue(node.refund("A")["replayed"])
        self.assertEqual(self.sandbox.effects(), {"A": 1})

    def test_an_old_worker_at_another_node_loosens_nothing(self):
        first, second = (self.node().start().ready() for _ in range(2))
        lax = {"identity": ["order"]}
        request(first.port, "PUT", "/v1/tools/pay", lax)
        request(first.port, "PUT", "/v1/tools/pay", lax | {"approval": "always"})
        self.assertTrue(request(second.port, "PUT", "/v1/tools/pay", lax)["outdated"])
        answer = request(second.port, "POST", "/v1/calls", {"tool": "pay", "arguments": {"order": "A"}})
        self.assertEqual(answer["status"], "awaiting_approval")

    def test_the_view_has_a_large_value(self):
        self.assertTrue(self.node().start().ready().refund("A", essay="x" * 50_000)["ok"])
        self.assertEqual(self.database.sql("select length(arguments->>'essay') from opledger.operations"), "50000")
