"""Follows docs/wrapping.md from top to bottom, word for word but for the shop's port."""

import os
import re
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

from pages import BINARY, ROOT, blocks


def pattern(shown: str) -> str:
    """`…` stands for any text, or alone on a line for any lines. The width of a gap does not count."""
    lines = [
        r"(.*\n)*" if line == "…" else ".*".join(map(re.escape, line.split("…"))) + r"\n"
        for line in squeezed(shown).splitlines()
    ]
    return r"\A" + "".join(lines) + r"\Z"


def squeezed(text: str) -> str:
    return "".join(" ".join(line.split()) + "\n" for line in text.splitlines())


class Guide(unittest.TestCase):
    def open_shop(self, command: str) -> str:
        program, *arguments = shlex.split(command)
        self.assertEqual([program, arguments[0]], ["opledger", "sandbox"])
        shop = subprocess.Popen([BINARY, *arguments, "--listen", "127.0.0.1:0"], stdout=subprocess.PIPE, text=True)
        self.enterContext(shop)
        self.addCleanup(shop.terminate)
        return shop.stdout.readline().split()[-1]

    def test_each_command_prints_what_is_shown(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (_, start), *steps = blocks(ROOT / "docs/wrapping.md")
        shop = self.open_shop(start)
        env = {"PATH": f"{BINARY.parent}:{os.environ['PATH']}"}
        commands = 0
        for kind, text in steps:
            text = text.replace("http://127.0.0.1:7412", shop)
            if kind == "yaml":
                with (folder / "opledger.yaml").open("a") as configuration:
                    configuration.write(text)
                continue
            self.assertEqual(kind, "console")
            for exchange in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                command, _, shown = exchange.partition("\n")
                done = subprocess.run(
                    ["bash", "-c", f"exec 2>&1; {command}"], cwd=folder, env=env, capture_output=True, timeout=120
                )
                self.assertRegex(squeezed(done.stdout.decode()), pattern(shown), command)
                commands += 1
        self.assertGreater(commands, 10)
