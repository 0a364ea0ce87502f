"""Local servers for the real SDKs to talk to."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

import httpx
from agents import OpenAIResponsesModel
from openai import AsyncOpenAI


@contextlib.contextmanager
def serving(answer):
    """`answer(request, body)` gives a status and a JSON value, or None to drop the connection."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            reply = answer(self, self.rfile.read(int(self.headers.get("Content-Length", 0))).decode())
            if reply is not None:
                content = json.dumps(reply[1]).encode()
                is_stream = isinstance(reply[1], dict) and reply[1].get("type") == "response.completed"
                content = b"data: %s\n\n" % content if is_stream else content
                self.send_response(reply[0])
                self.send_header("Content-Type", "text/event-stream" if is_stream else "application/json")
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextlib.contextmanager
def scripted_model(*replies):
    """Gives the server's address, and the list of the requests that it has had."""
    requests = []

    def answer(_, body):
        requests.append(json.loads(body))
        reply = replies[len(requests) - 1]
        return 200, {"type": "response.completed", "response": reply} if requests[-1].get("stream") else reply

    with serving(answer) as url:
        yield url, requests


def refund_arguments(reason):
    return {"order_id": "A1", "amount": 500, "reason": reason}


def _response(item):
    output = [{"id": "item", "status": "completed", **item}]
    return {"id": "resp", "object": "response", "created_at": 1, "model": "m", "status": "completed", "output": output}


def responses_script(*asked):
    """A Responses model that asks for these refunds and ends. By default it asks for one twice, in other words."""
    calls = [
        {"type": "function_call", "call_id": f"call_{number}", "name": "refund_order", "arguments": json.dumps(given)}
        for number, given in enumerate(asked or map(refund_arguments, ("damaged", "broken")), 1)
    ]
    return [*map(_response, calls), says("Done.")]


def outputs_in(request):
    items = [item for item in request["input"] if item.get("type") == "function_call_output"]
    return {item["call_id"]: json.loads(item["output"]) for item in items}


def calls(name, text=None, **arguments):
    call = {"call_id": f"call_{uuid4().hex}", "name": name, "arguments": text or json.dumps(arguments)}
    return _response({"type": "function_call", "id": call["call_id"], **call})


def says(text):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return _response({"type": "message", "id": f"msg_{uuid4().hex}", "role": "assistant", "content": content})


@contextlib.contextmanager
def agents_model(*replies):
    """The Agents SDK's real model class and client, on a scripted server."""
    with scripted_model(*replies) as (url, requests):
        # With no kept connections, it can serve one event loop after another.
        http = httpx.AsyncClient(limits=httpx.Limits(max_keepalive_connections=0))
        yield OpenAIResponsesModel("m", AsyncOpenAI(base_url=url, api_key="none", http_client=http)), requests


def told(requests):
    """The tools' outputs in the model's last request."""
    items = requests[-1]["input"] if requests else []
    return [item["output"] for item in items if item.get("type") == "function_call_output"]
