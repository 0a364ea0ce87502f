import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from pages import BINARY, PAGES, ROOT, blocks

TOP_LEVEL = {*json.loads((ROOT / "docs/opledger.schema.json").read_text())["properties"], "mcp_servers"}


def is_whole(text: str) -> bool:
    """A block that begins with any other key is a part of a tool."""
    first = re.search(r"^( *\w+):", text, re.MULTILINE)
    return first is not None and first[1] in TOP_LEVEL


class Configurations(unittest.TestCase):
    def test_each_whole_one_passes_check(self) -> None:
        found = [(page, text) for page in PAGES for kind, text in blocks(page) if kind == "yaml" and is_whole(text)]
        self.assertLessEqual({"configuration.md", "money.md", "wrapping.md"}, {page.name for page, _ in found})
        for page, text in found:
            with self.subTest(page=page.name, text=text[:60]), tempfile.TemporaryDirectory() as folder:
                Path(folder, "opledger.yaml").write_text(text)
                # `check` wants each variable set, a profile's too. It sends nothing.
                profiles = "".join(path.read_text() for path in ROOT.glob("executors/profiles/*.yaml"))
                names = re.findall(r"\$\{env\.(\w+)\}", text + profiles)
                env = {"PATH": os.environ["PATH"], **{name: f"http://127.0.0.1/{name}" for name in names}}
                done = subprocess.run([BINARY, "check"], cwd=folder, env=env, capture_output=True, text=True)
                self.assertEqual(done.returncode, 0, done.stderr)
