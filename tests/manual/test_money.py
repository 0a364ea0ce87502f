"""Runs the tool that opens docs/money.md, word for word but for its two addresses, through the page's table."""

import json
import os
import re
import subprocess
import tempfile
import threading
import unittest
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from pages import BINARY, ROOT, blocks

PAGE = ROOT / "docs/money.md"


class Shop(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.reply({"total": 12000, "currency": "usd", "state": "delivered", "customer": "ada"})

    def do_POST(self) -> None:
        self.server.refunds.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["amount"])
        self.reply({"id": f"re_{len(self.server.refunds)}"})

    def reply(self, body: dict) -> None:
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_: object) -> None:
        pass


class OneRefundTool(unittest.TestCase):
    def setUp(self) -> None:
        self.shop = self.enterContext(HTTPServer(("127.0.0.1", 0), Shop))
        self.shop.refunds = []
        threading.Thread(target=self.shop.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(self.shop.shutdown)
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        local = f"http://127.0.0.1:{self.shop.server_port}"
        (self.folder / "opledger.yaml").write_text(re.sub(r"https://[\w.]+", local, blocks(PAGE)[0][1]))

    def call(self, dollars: str, actor: str = "ada", **more: str) -> dict:
        arguments = json.dumps({"order_id": "A1", "amount": int(dollars) * 100, **more})
        words = [BINARY, "call", "refund_order", arguments, "--actor", actor, "--json"]
        env = {"PATH": os.environ["PATH"], "PAY_TOKEN": "unused"}
        return json.loads(subprocess.run(words, cwd=self.folder, env=env, capture_output=True, timeout=120).stdout)

    def test_each_call_gets_the_answer_in_the_table(self) -> None:
        self.assertEqual(self.call("80", "someone else")["error"]["code"], "precondition_failed")
        rows = re.findall(r"^\| \$(\d+)(.*?) \| .*?`(\w+)`", PAGE.read_text(), re.MULTILINE)
        self.assertEqual(len(rows), 5)
        answers = []
        for dollars, how, wanted in rows:
            answer = self.call(dollars, **({"repeat_of": answers[0]["operation_id"]} if "repeat_of" in how else {}))
            self.assertEqual(answer.get("error", {}).get("code", answer["status"]), wanted, answer)
            answers.append(answer)
        self.assertEqual(self.shop.refunds, [8000])
