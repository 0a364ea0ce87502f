"""Mistakes in the configuration, and edits to one that has history."""

import json
import socket

from support.case import LIST, Case, order
from support.ledger import eventually

YAML = """\
tools:
  refund:
    description: |
      Refund an order.
      Once.
    identity: [order]
    timeout: 5s
    send:
      http:
        url: URL/refunds
        json: {order: "${args.order}"}
"""


class Mistakes(Case):
    def write(self, text):
        self.ledger.config.write_bytes(text.replace("URL", self.provider.url).encode())

    def test_a_mistake_names_its_line_and_its_cure(self):
        for right, wrong, complaint in [
            ("identity:", "identiy:", r'line 6: .*identiy .*nearest is "identity"'),
            ("tools:", "tool:", r'line 1: .*nearest is "tools"'),
            ("json:", "jsno:", r'line 11: .*nearest is "json"'),
            ("5s", "5", r"line 7: .*timeout must be a duration with a unit"),
            ("    timeout: 5s", "    identity: []", r"line 7: .*appears twice"),
            ("    timeout", "\ttimeout", r"line \d+: .*not valid YAML"),
            ("args.order", "arg.order", r"line 11: .*\$\{arg.order\}, which is not known"),
            ("URL", "https://${args.host}", r"line 10: .*choose the host"),
            ("timeout: 5s", "provider: {key_lifetime: 1h}", r"line 7: .*does not carry \$\{op.key\}"),
            ("timeout: 5s", "parameters: {unevaluatedItems: false}", r"line 7: .*unevaluatedItems"),
            ("timeout: 5s", "limits: [{per: tenant, max_amount: 5}]", r"line 7: .*declare its `amount`"),
        ]:
            for command in [["check"], ["serve"], ["call", "refund", '{"order": "A"}']]:
                with self.subTest(wrong=wrong, command=command[0]):
                    self.write(YAML.replace(right, wrong))
                    self.assertRegex(self.ledger.run(*command, status=2).stderr, "opledger.yaml, " + complaint)
        self.assertEqual(self.provider.requests, [])

    def test_a_missing_file(self):
        self.assertRegex(self.ledger.run("list", "-c", "other.yaml", status=2).stderr, "other.yaml .*opledger init")

    def test_a_missing_environment_variable_stops_writes_but_not_queries(self):
        self.write(YAML + '        headers: {Authorization: "Bearer ${env.PAY_TOKEN}"}\n')
        for command in [["check"], ["serve"], ["call", "refund", '{"order": "A"}']]:
            self.assertRegex(self.ledger.run(*command, status=2).stderr, "line 12: .*PAY_TOKEN, which is not set")
        self.ledger.env["PAY_TOKEN"] = "sesame"
        answer = self.ledger.call({"order": "A"})
        self.assertEqual([exchange.headers["Authorization"] for exchange in self.provider.requests], ["Bearer sesame"])
        del self.ledger.env["PAY_TOKEN"]
        self.assertEqual(self.ledger.ids(), [answer["operation_id"]])

    def test_a_file_saved_on_windows(self):
        self.write(YAML)
        plain = self.ledger.json("tools", "--format", "anthropic")
        self.write("\ufeff" + YAML.replace("\n", "\r\n"))
        self.assertEqual(self.ledger.json("tools", "--format", "anthropic"), plain)
        self.ledger.call({"order": "A"})
        self.assert_effects("A")

    def test_paths_start_at_the_files_folder(self):
        elsewhere = self.new_ledger()
        answer = elsewhere.call(order("A"), "-c", self.ledger.config)
        self.assertEqual(self.ledger.ids(), [answer["operation_id"]])
        self.assertEqual(list(elsewhere.folder.iterdir()), [])

    def test_a_second_server_on_one_store(self):
        server = self.ledger.serve()
        for command in ["serve", "repair"]:
            self.assertIn("already in use by another opledger", self.ledger.run(command, status=1).stderr)
        server.call(order("A"))
        self.assert_has(self.ledger.call(order("A")), replayed=True)

    def test_a_port_in_use(self):
        with socket.create_server(("127.0.0.1", 0)) as taken:
            address = f"127.0.0.1:{taken.getsockname()[1]}"
            complaint = self.ledger.run("serve", "--listen", address, status=1).stderr
        self.assertIn(f"Cannot listen on {address}", complaint)


class Edits(Case):
    def test_a_resend_is_the_request_that_was_first_sent(self):
        keyed = {"key_lifetime": "24h"}
        self.configure(provider=keyed)
        usual = self.provider.routes["POST /refunds"]
        self.provider.routes["POST /refunds"] = lambda exchange: exchange.reply({}, 503)
        server = self.ledger.serve()
        answer = server.call(order("A"), wait="0s", status=202)
        eventually(lambda: self.provider.requests)
        server.stop()

        edited = {"url": "/v2", "headers": {"X-Key": "${op.key}"}, "json": {"order": "${args.order}"}}
        self.configure(provider=keyed, send={"http": edited})
        self.provider.routes |= {"POST /refunds": usual, "POST /v2": usual}
        server = self.ledger.serve()
        server.await_status(answer, "succeeded")
        sent = {(each.route, each.headers["Idempotency-Key"], each.body) for each in self.provider.requests}
        self.assertEqual(len(sent), 1, sent)
        server.call(order("B"))
        self.assertEqual([json.loads(each.body) for each in self.provider.seen("POST /v2")], [{"order": "B"}])
        self.assert_effects("A", "B")

    def test_adding_a_lookup_rescues_a_stuck_operation(self):
        answer = self.in_doubt("A")
        self.configure(lookup=LIST)
        self.assert_has(self.ledger.serve().await_status(answer, "succeeded"), outcome_id="re_1")
        self.assert_effects("A")

    def test_a_new_lookup_proves_nothing_about_a_request_that_lacked_the_reference(self):
        self.configure(send={"http": {"url": "/refunds", "json": {"order": "${args.order}"}}})
        answer = self.in_doubt("A")
        self.configure(lookup=LIST, provider={"commit_within": "1ms"})
        server = self.ledger.serve()
        eventually(lambda: len(self.provider.seen("GET /refunds")) >= 3)
        self.assert_has(server.show(answer), status="needs_review")
        self.assert_effects("A")

    def test_a_changed_identity_waits_for_its_version_to_be_raised(self):
        self.ledger.call(order("A"))
        doubt = self.in_doubt("B")
        self.configure(identity=["order", "amount"])
        self.assertIn("identity_version: 2", self.ledger.call(order("A"), status=2)["message"])
        self.configure(identity=["order", "amount"], identity_version=2)
        self.assertIn("unsettled", self.ledger.run("serve", status=2).stderr)
        self.configure()
        self.ledger.run("resolve", doubt["operation_id"], "--happened")
        self.configure(identity=["order", "amount"], identity_version=2)
        self.ledger.call(order("A", 7))
        self.assert_effects("A", "B", "A")

    def test_reordering_the_identity_changes_nothing(self):
        self.configure(identity=["order", "amount"])
        self.ledger.call(order("A"))
        self.configure(identity=["/amount", "order"])
        self.assert_has(self.ledger.call(order("A")), replayed=True)
