"""A private PostgreSQL, and opledger processes around it."""

import http.client
import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

BINARY = os.environ["OPLEDGER_BIN"]
PROGRAMS = max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent
OWNER = {"user": "postgres", "group": "postgres", "extra_groups": []} if os.geteuid() == 0 else {}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(what, check, limit_s=120):
    end = time.monotonic() + limit_s
    while not (value := check()):
        assert time.monotonic() < end, f"waited {limit_s} s for {what}"
        time.sleep(0.05)
    return value


def request(port, method, path, body=None, token="test"):
    """The reply's JSON, or {} if none came."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=15)
    try:
        connection.request(method, path, body and json.dumps(body), {"Authorization": f"Bearer {token}"})
        return json.loads(connection.getresponse().read())
    except (OSError, http.client.HTTPException):
        return {}
    finally:
        connection.close()


class Database:
    def __init__(self, replica_of=None):
        self.folder = tempfile.mkdtemp(prefix="opledger-postgres-")
        if OWNER:
            shutil.chown(self.folder, "postgres", "postgres")
        self.port = free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        if replica_of:
            self.run("pg_basebackup", "-d", replica_of.url, "-D", self.folder, "-R", "--checkpoint=fast", "--no-sync")
        else:
            self.run("initdb", "-D", self.folder, "-A", "trust", "-U", "postgres", "-E", "UTF8", "--no-locale", "-N")

    def run(self, program, *words, text=None):
        done = subprocess.run(
            [PROGRAMS / program, *words], input=text, capture_output=True, text=True, cwd="/", check=False, **OWNER
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def start(self, settings=""):
        options = f"-h 127.0.0.1 -p {self.port} -k '' {settings}"
        self.run("pg_ctl", "start", "-D", self.folder, "-l", f"{self.folder}/log", "-o", options)
        return self

    def stop(self):
        if Path(self.folder, "postmaster.pid").exists():
            self.run("pg_ctl", "stop", "-D", self.folder, "-m", "immediate")

    def sql(self, text):
        return self.run("psql", "-d", self.url, "-Atc", text)

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)


class Sandbox:
    def __init__(self, *options):
        words = [BINARY, "sandbox", "--listen", "127.0.0.1:0", *options]
        self.process = subprocess.Popen(words, stdout=subprocess.PIPE, text=True)
        self.port = int(re.search(r":(\d+)$", self.process.stdout.readline())[1])

    def effects(self):
        return request(self.port, "GET", "/counts")["by_subject"]

    def close(self):
        self.process.kill()
        self.process.communicate()


class Node:
    def __init__(self, store, sandbox, **tool_changes):
        self.folder = Path(tempfile.mkdtemp(prefix="opledger-node-"))
        self.port = free_port()
        self.process = None
        refund = {
            "identity": ["order"],
            "amount": "${args.amount}",
            "timeout": "2s",
            "provider": {"commit_within": "2s"},
            "retry": {"max_delay": "1s", "max_attempts": 100},
            "base_url": f"http://127.0.0.1:{sandbox.port}",
            "send": {"http": {"url": "/refunds", "json": {"order": "${args.order}", "reference": "${op.id}"}}},
            "outcome": {"id": "/id"},
            "lookup": {
                "http": {"url": "/refunds", "query": {"order": "${args.order}"}},
                "items": "/data",
                "match": {"/reference": "${op.id}"},
                "pages": "single",
            },
        }
        settings = {
            "store": store,
            "listen": f"127.0.0.1:{self.port}",
            "tokens": [{"name": "test", "token": "test", "role": "operator", "tenants": "all"}],
            "tools": {"refund": refund | tool_changes},
        }
        (self.folder / "opledger.yaml").write_text(json.dumps(settings))

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen([BINARY, "serve"], cwd=self.folder, stderr=log)
        return self

    def ready(self):
        def is_healthy():
            assert self.process.poll() is None, (self.folder / "log").read_text()[-500:]
            return self.get("/healthz").get("ok")

        eventually("a node", is_healthy)
        return self

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def cli(self, *words):
        return subprocess.run(
            [BINARY, *words], cwd=self.folder, capture_output=True, text=True, timeout=120, check=False
        )

    def get(self, path):
        return request(self.port, "GET", path)

    def refund(self, order, wait="10s", **arguments):
        body = {"tool": "refund", "arguments": {"order": order, "amount": 500, **arguments}, "wait": wait}
        return request(self.port, "POST", "/v1/calls", body)

    def close(self):
        self.kill()
        shutil.rmtree(self.folder)


class DatabaseCase(unittest.TestCase):
    def keep(self, thing):
        self.addCleanup(thing.close)
        return thing

    def setUp(self):
        self.database = self.keep(Database()).start()
        self.sandbox = self.keep(Sandbox("--ignore-keys"))

    def node(self, store=None, **tool_changes):
        return self.keep(Node(store or self.database.url, self.sandbox, **tool_changes))
