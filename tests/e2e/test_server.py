"""`opledger serve` as a process: limits, TLS, signals, logs and metrics."""

import http.client
import json
import secrets
import signal
import socket
import ssl
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

from support.case import PROVABLE, Case, order
from support.ledger import PATIENCE, eventually


class BadRequests(Case):
    def setUp(self):
        super().setUp()
        self.server = self.ledger.serve()

    def tearDown(self):
        self.server.call(order("afterwards"))
        self.assert_effects("afterwards")
        self.server.stop()

    def raw(self, request):
        client = socket.create_connection(("127.0.0.1", self.server.port), PATIENCE)
        self.addCleanup(client.close)
        client.sendall(request)
        return client

    def test_bodies_that_cannot_be_read(self):
        for body, complaint in [
            (b'{"tool": "refund",', "JSON"),
            (b"[]", "must be a JSON object"),
            (b'{"tool": "\xff"}', "UTF-8|JSON"),
            (b'{"arguments": {}}', "tool is required"),
            (b'{"tool": "refund", "argument": {}}', 'nearest is "arguments"'),
            (b'{"tool": "refund", "context": {"tenant": []}}', "context.tenant"),
        ]:
            with self.subTest(body):
                self.assertRegex(self.server.post("/v1/calls", body, status=400)["message"], complaint)

    def test_arguments_that_do_not_fit(self):
        for arguments, complaint in [
            ('{"order": "A", "amount": ', "JSON"),
            ('{"order": "A", "amount": 1, "amount": 900}', "amount"),
            (order("A", "many"), "amount"),
            (order(""), "order"),
        ]:
            with self.subTest(arguments):
                self.assertIn(complaint, self.server.call(arguments, status=422)["message"])

    def test_limits(self):
        self.assert_refused(self.server.call(order("A", reason="x" * (3 << 20)), status=413), "too_large")
        self.server.call(order("A", deep=json.loads("[" * 65 + "]" * 65)), status=413)
        self.server.post("/v1/calls", b"[" * 100_000, status=413)
        self.server.post("/v1/turns", b" " * (17 << 20), status=413)
        self.assertIn(b" 413 ", self.raw(b"GET / HTTP/1.1\r\nX: " + b"x" * 40_000 + b"\r\n\r\n").recv(100))
        self.assertIn("limit", self.server.get("/v1/operations?limit=1001", status=400)["message"])

    def test_what_is_not_http(self):
        self.assertIn(b" 400 ", self.raw(b"hello there\r\n\r\n").recv(100))

    def test_stalled_clients_hold_nobody_up(self):
        for _ in range(200):
            self.raw(b"POST /v1/calls HTTP/1.1\r\nContent-Length: 100\r\n\r\n{")
        self.assert_has(self.server.get("/healthz"), ok=True)


class Tls(Case):
    def setUp(self):
        super().setUp()
        self.make_certificate()
        self.files = {"cert": "cert.pem", "key": "key.pem"}

    def make_certificate(self):
        make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=t"
        words = ["openssl", *make.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
        subprocess.run(words, cwd=self.ledger.folder, check=True, capture_output=True)
        self.trust = ssl.create_default_context(cafile=self.ledger.folder / "cert.pem")

    def test_a_reload_takes_up_a_renewed_certificate_and_keeps_open_connections(self):
        self.configure({"tls": self.files})
        server = self.ledger.serve(tls=self.trust)
        old = server.connect()
        self.addCleanup(old.close)
        old.connect()
        self.make_certificate()
        self.ledger.run("reload")
        new = http.client.HTTPSConnection("127.0.0.1", server.port, timeout=PATIENCE, context=self.trust)
        self.addCleanup(new.close)
        for connection in (old, new):
            connection.request("GET", "/healthz")
            self.assertEqual(connection.getresponse().status, 200)

    def test_it_serves_https_only(self):
        self.configure({"tls": self.files})
        server = self.ledger.serve(tls=self.trust)
        self.assertTrue(server.url.startswith("https://"))
        plain = http.client.HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE)
        self.addCleanup(plain.close)
        with self.assertRaises((ConnectionError, http.client.HTTPException)):
            plain.request("GET", "/healthz")
            plain.getresponse()
        server.call(order("A", reason="x" * 200_000))
        self.assertIn("x" * 200_000, server.get("/v1/export"))
        self.assert_has(self.ledger.call(order("A")), replayed=True)

    def test_the_listen_option_keeps_tls(self):
        self.configure({"listen": {"address": "127.0.0.1:0", "tls": self.files}})
        self.assert_has(self.ledger.serve("--listen", "127.0.0.1:0", tls=self.trust).get("/healthz"), ok=True)

    def test_a_key_that_cannot_be_used(self):
        for key, complaint in [("absent.pem", "does not exist"), ("cert.pem", "cannot be used")]:
            self.configure({"tls": self.files | {"key": key}})
            self.assertIn(complaint, self.ledger.run("serve", status=2).stderr)


class Process(Case):
    def test_sigterm_lets_an_attempt_finish(self):
        server = self.ledger.serve()
        self.provider.faults.append("hold")
        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(server.call, order("A"))
            eventually(lambda: self.provider.effects)
            server.process.send_signal(signal.SIGTERM)
            eventually(lambda: "Stopping" in server.log())
            self.provider.release.set()
            self.assert_has(waiting.result(), status="succeeded", outcome_id="re_1")
        self.assertEqual(server.process.wait(PATIENCE), 0)
        self.assert_has(self.ledger.show(waiting.result()), status="succeeded", attempts=1)

    def test_after_a_kill_old_work_is_finished_with_no_caller(self):
        self.configure(**PROVABLE)
        server = self.ledger.serve()
        self.provider.faults.append("hold")
        answer = server.call(order("A"), wait="0s", status=202)
        eventually(lambda: self.provider.effects)
        server.kill()
        self.assert_has(self.ledger.show(answer), status="sending")
        self.assertEqual(self.provider.seen("GET /refunds"), [], "a command that only reads starts no recovery")
        self.ledger.run("recover")
        self.assert_has(self.ledger.show(answer), status="succeeded", outcome_id="re_1")
        self.assert_effects("A")

    def test_hanging_up_does_not_cancel_a_write(self):
        server = self.ledger.serve()
        self.provider.faults.append("hold")
        caller = self.ledger.start("call", "refund", json.dumps(order("A")))
        eventually(lambda: self.provider.effects)
        caller.kill()
        self.provider.release.set()
        eventually(lambda: server.get("/v1/operations?status=succeeded")["operations"])
        self.assert_effects("A")

    def test_logs_hold_ids_and_nothing_private(self):
        key, token, personal = (secrets.token_hex(16) for _ in range(3))
        self.ledger.env |= {"PAY_KEY": key, "TOKEN": token, "OPLEDGER_LOG": "debug"}
        tool = self.tool()
        tool["send"]["http"]["headers"]["Authorization"] = "Bearer ${env.PAY_KEY}"
        self.ledger.configure({"refund": tool}, tokens=[{"name": "app", "token": "${env.TOKEN}", "role": "caller"}])
        server = self.ledger.serve()
        context = {"actor": personal, "request": personal}
        answers = [server.call(order(personal), token=token, context=context)]
        server.call(order(personal, 1), token=token, context=context, status=422)
        server.call(order("A", personal), token=token, status=422)
        self.provider.routes["POST /refunds"] = lambda each: each.reply({"echo": str(each.headers) + each.body}, 500)
        answers.append(server.call(order("B", reason=personal), token=token, status=202))
        self.assertIn("[secret]", self.ledger.run("export").stdout)
        server.stop()
        for answer in answers:
            self.assertIn(answer["operation_id"], server.log())
        for private in [key, token, personal]:
            self.assertNotIn(private, server.log())
        self.assertTrue(self.ledger.files_holding(personal))
        self.assertEqual(self.ledger.files_holding(key) + self.ledger.files_holding(token), [])

    def test_metrics(self):
        server = self.ledger.serve()
        server.call(order("A"))
        self.in_doubt("B")
        lines = [line.rsplit(" ", 1) for line in server.get("/metrics").splitlines() if not line.startswith("#")]
        wanted = {
            'opledger_events_total{status="succeeded",tool="refund",type="verdict"}': 1,
            'opledger_unsettled_operations{status="needs_review"}': 1,
            "opledger_settle_seconds_count": 1,
            "opledger_store_healthy": 1,
            "opledger_guard_on": 0,
        }
        self.assert_has({name: float(value) for name, value in lines}, **wanted)

    def test_the_store_and_its_socket_are_the_owners_alone(self):
        self.ledger.serve()
        self.assertEqual(stat.S_IMODE(self.ledger.store.stat().st_mode), 0o700)
        self.assertEqual(stat.S_IMODE((self.ledger.store / "socket").stat().st_mode), 0o600)
