"""Holds an HTTP exchange against openapi.json."""

import json
import re
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from support.schema import resolve, violations

ROOT = Path(__file__).resolve().parents[3]
DESCRIPTION = json.loads((ROOT / "tools/server/api/openapi.json").read_text())
ROUTES = {(method.upper(), path): op for path, item in DESCRIPTION["paths"].items() for method, op in item.items()}


def _closed(node):
    """Clients must tolerate new members in a reply, but here one that is not described is a finding."""
    if not isinstance(node, dict):
        return node
    closed = {name: _closed(child) for name, child in node.items()}
    return {"additionalProperties": False, **closed} if "properties" in node else closed


def find_route(method, path):
    for (its_method, pattern), route in ROUTES.items():
        if its_method == method and re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", pattern), path):
            return route
    return None


CLOSED = _closed(DESCRIPTION)


def check_exchange(method, target, body, status, media_type, reply):
    url = urlsplit(target)
    route = find_route(method, url.path) or {"responses": {"default": {"$ref": "#/components/responses/Refused"}}}
    described = route["responses"].get(str(status)) or (status >= 400 and route["responses"].get("default"))
    if not described or media_type not in resolve(described, DESCRIPTION)["content"]:
        raise AssertionError(f"openapi.json has no {status} {media_type} for {method} {url.path}.")
    problems = violations(reply, _closed(resolve(described, DESCRIPTION)["content"][media_type]["schema"]), CLOSED)
    if status < 300:
        names = {resolve(parameter, DESCRIPTION)["name"] for parameter in route.get("parameters", [])}
        problems += [f"the parameter {name} is not described" for name in parse_qs(url.query).keys() - names]
        if body and isinstance(body, dict):
            problems += violations(body, route["requestBody"]["content"]["application/json"]["schema"], DESCRIPTION)
    if problems:
        raise AssertionError(f"{method} {url.path} disagrees with openapi.json: {problems}\n{reply}")
