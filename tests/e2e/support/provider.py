"""A provider on loopback that ignores idempotency keys, so that every second send shows as a second effect."""

import json
import threading
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


class Exchange(BaseHTTPRequestHandler):
    def answer(self):
        url = urlsplit(self.path)
        self.route, self.query = f"{self.command} {url.path}", dict(parse_qsl(url.query))
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.server.requests.append(self)
        # The ledger hangs up on replies that are too long or too late.
        with suppress(ConnectionError):
            self.server.routes.get(self.route, lambda exchange: exchange.reply({}, 404))(self)

    do_GET = do_POST = answer

    def reply(self, body, status=200, headers=None):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class Provider(ThreadingHTTPServer):
    """`faults` are for the next refunds, in order: a status, "drop_before", "drop_after", "hold" or "pending"."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Exchange)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.effects, self.faults = [], [], deque()
        self.release = threading.Event()
        self.routes = {"POST /refunds": self._refund, "GET /refunds": self.list_refunds}
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.release.set()
        self.shutdown()
        self.server_close()

    def seen(self, route):
        return [exchange for exchange in self.requests if exchange.route == route]

    def commit(self, fields):
        with self._lock:
            self.effects.append({"id": f"re_{len(self.effects) + 1}", "status": "succeeded", **fields})
            return self.effects[-1]

    def list_refunds(self, exchange):
        exchange.reply({"data": self.effects})

    def _refund(self, exchange):
        fault = self.faults.popleft() if self.faults else None
        if isinstance(fault, int):
            exchange.reply({"error": {"code": "refused"}}, fault)
        elif fault != "drop_before":
            refund = self.commit(json.loads(exchange.body) | ({"status": "pending"} if fault == "pending" else {}))
            if fault == "hold":
                self.release.wait()
            if fault != "drop_after":
                exchange.reply(refund)
