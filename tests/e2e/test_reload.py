"""SIGHUP and `opledger reload`, and `check` against the store."""

import signal
import sys
from concurrent.futures import ThreadPoolExecutor

from support.case import Case, order
from support.ledger import eventually


def token(name, role="operator"):
    return {"name": name, "token": f"{name}-secret", "role": role, "tenants": "all"}


class Reload(Case):
    def declarations(self, server):
        return [event for event in server.get("/v1/events?limit=1000")["events"] if event["type"] == "declaration"]

    def test_an_edit_applies_and_is_on_record_with_who_made_it(self):
        server = self.ledger.serve()
        self.configure(approval="always")
        self.ledger.run("reload")
        self.assert_has(server.call(order("A"), status=202), status="awaiting_approval")
        self.configure(timeout="9s")
        server.process.send_signal(signal.SIGHUP)
        eventually(lambda: len(self.declarations(server)) == 2)
        changes = [(event["data"]["by"], event["data"]["changed"]) for event in self.declarations(server)]
        self.assertEqual(changes, [("local operator", ["approval"]), ("SIGHUP", ["approval", "timeout"])])

    def test_no_call_is_dropped_and_a_send_in_flight_ends_as_it_began(self):
        self.configure({"tenants": {"default": {"unused": "1"}}})
        server = self.ledger.serve()
        server.token("caller")
        self.provider.faults.append("hold")
        with ThreadPoolExecutor(5) as pool:
            held = pool.submit(server.call, order("held"))
            eventually(lambda: self.provider.effects)
            calls = [pool.submit(server.call, order(f"N{number // 2}")) for number in range(200)]
            rounds = 0
            while rounds < 3 or not all(call.done() for call in calls):
                rounds += 1
                self.configure(description=f"Round {rounds}", ignore_case=["order"] if rounds % 2 else None)
                server.post("/v1/admin/reload")
            self.provider.release.set()
            self.assertTrue(all(call.result()["ok"] for call in [held, *calls]))
        self.assert_effects("held", *(f"N{number}" for number in range(100)))

    def test_a_bad_file_changes_nothing(self):
        self.configure({"tokens": [token("first")]}, approval="always")
        server = self.ledger.serve()
        server.call(order("A"), token="first-secret", status=202)
        tokens = {"tokens": [token("second")]}
        for complaint, spoil in [
            ("aproval", lambda: self.configure(tokens, aproval="always")),
            ("identity_version", lambda: self.configure(tokens, identity=["order", "amount"])),
            ("dropped: [refund]", lambda: self.ledger.configure({}, **tokens)),
            ("only with a restart", lambda: self.configure(tokens | {"listen": "127.0.0.1:1"})),
            ("does not exist", lambda: self.configure(tokens | {"tls": {"cert": "none.pem", "key": "none.pem"}})),
            ("UNSET", lambda: self.configure(tokens, base_url="${env.UNSET}")),
            ("opledger.yaml", lambda: self.ledger.config.write_text("tools: [")),
        ]:
            with self.subTest(complaint):
                spoil()
                self.assertIn(complaint, self.ledger.run("reload", status=2).stderr)
                refusals = server.log().count("was not reloaded")
                server.process.send_signal(signal.SIGHUP)
                eventually(lambda before=refusals: server.log().count("was not reloaded") > before)
                server.call(order(complaint), token="first-secret", status=202)
                server.call(order("B"), token="second-secret", status=401)
        self.assert_effects()

    def test_tokens_and_notify_follow_the_file(self):
        self.configure({"tokens": [token("first")]}, approval="always")
        server = self.ledger.serve()
        notify = {"command": [sys.executable, "-c", "import sys; open('notice', 'w').write(sys.stdin.read())"]}
        self.configure({"tokens": [token("second")], "notify": notify}, approval="always")
        self.ledger.run("reload")
        server.call(order("A"), token="first-secret", status=401)
        answer = server.call(order("A"), token="second-secret", status=202)
        notice = self.ledger.folder / "notice"
        eventually(lambda: notice.exists() and answer["operation_id"] in notice.read_text())

    def test_with_no_server_it_says_so(self):
        self.assertIn("No server is running", self.ledger.run("reload", status=1).stderr)


class CheckSeesTheStore(Case):
    def assert_refuses_what_a_start_would(self):
        self.ledger.configure({"refund_order": self.tool()})
        self.assertIn("`formerly: [refund]`", self.ledger.run("check", status=2).stderr)
        self.configure(identity=["order", "amount"])
        self.assertIn("identity_version: 2", self.ledger.run("check", status=2).stderr)
        self.ledger.configure({"refund_order": self.tool(formerly=["refund"])})
        self.ledger.run("check")
        self.assertNotIn("refund_order", self.ledger.run("export").stdout)

    def test_when_nobody_holds_it(self):
        self.ledger.call(order("A"))
        self.assert_refuses_what_a_start_would()

    def test_through_a_server(self):
        self.ledger.serve().call(order("A"))
        self.assert_refuses_what_a_start_would()

    def test_it_makes_none(self):
        self.ledger.run("check")
        self.assertFalse(self.ledger.store.exists())
