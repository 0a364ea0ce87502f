"""Follows docs/trying.md from watching to protection, word for word but for the shop's port."""

import gzip
import json
import os
import re
import subprocess
import tempfile
import textwrap
import unittest
from pathlib import Path

from pages import BINARY, ROOT, blocks
from test_wrapping import pattern, squeezed


class Trying(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shop = subprocess.Popen([BINARY, "sandbox", "--listen", "127.0.0.1:0"], stdout=subprocess.PIPE, text=True)
        self.enterContext(shop)
        self.addCleanup(shop.terminate)
        self.shop = shop.stdout.readline().split()[-1]
        self.configuration = self.folder / "opledger.yaml"
        self.configuration.write_text(self.block("watch: true").replace("http://127.0.0.1:7412", self.shop))

    def block(self, beginning: str) -> str:
        return next(text for _, text in blocks(ROOT / "docs/trying.md") if text.startswith(beginning))

    def shell(self, commands: str) -> str:
        env = {"PATH": f"{BINARY.parent}:{os.environ['PATH']}"}
        done = subprocess.run(["bash", "-c", commands], cwd=self.folder, env=env, capture_output=True, timeout=120)
        return (done.stdout + done.stderr).decode()

    def effects(self) -> int:
        return json.loads(self.shell(f"curl -s {self.shop}/counts"))["effects"]

    def test_from_watching_to_protection(self) -> None:
        calls, report, shown = map(self.block, ["opledger call", "opledger report", "book:"])
        self.shell(calls)
        self.assertEqual(self.effects(), 3)
        self.assertRegex(squeezed(self.shell(report)), pattern(f"…\n{shown}…"))

        lines = textwrap.dedent("".join(re.findall(r"^      \w+: .*\n", shown, re.MULTILINE)))
        self.configuration.write_text(self.configuration.read_text() + textwrap.indent(lines, "    "))
        after = self.shell(report)
        self.assertIn("would be refused as conflict", after)
        self.assertNotIn("a near repeat would run", after)
        first, again, near = calls.splitlines()
        self.shell(first)
        self.assertEqual(self.effects(), 4)

        self.configuration.write_text(self.configuration.read_text().replace("watch: true\n", ""))
        self.assertIn("Nothing was sent again", self.shell(again))
        self.assertIn("conflict", self.shell(near))
        self.assertEqual(self.effects(), 4)

    def test_rehearsing(self) -> None:
        messages = []
        for result in ["Error: no courier is free", "Booked", "Booked"]:
            call = {"id": "c", "type": "function", "function": {"name": "book", "arguments": '{"order": "A1"}'}}
            messages += [
                {"role": "assistant", "tool_calls": [call]},
                {"role": "tool", "tool_call_id": "c", "content": result},
            ]
        (self.folder / "chats.jsonl.gz").write_bytes(gzip.compress(json.dumps(messages).encode()))
        self.assertIn("\nbook 3 2 1 0 0 0 0\n", squeezed(self.shell(self.block("opledger rehearse"))))
        self.assertEqual(self.effects(), 0)
