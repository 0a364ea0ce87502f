"""What the ledger needs of a framework's schema: names, defaults and formats, by which it compares calls."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from ..answers import Json

_LEVELS_MAX = 8
_BRANCHES = ("anyOf", "oneOf", "allOf")
_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?", re.ASCII)


def reduced(schema: Mapping[str, Any]) -> Json:
    """The ledger refuses a keyword that it could not enforce, and that must not stop a tool."""

    def reduce(node: object, levels: int, followed: tuple[str, ...]) -> Json:
        if not isinstance(node, Mapping) or levels == 0:
            return {}
        if isinstance(reference := node.get("$ref"), str) and reference not in followed:
            rest = {key: value for key, value in node.items() if key != "$ref"}
            return reduce({**_target(schema, reference), **rest}, levels, (*followed, reference))
        kept = {"default": node["default"]} if "default" in node else {}
        if isinstance(node.get("format"), str):
            kept["format"] = node["format"]
        if isinstance(properties := node.get("properties"), Mapping) and properties:
            kept["properties"] = {name: reduce(each, levels - 1, followed) for name, each in properties.items()}
        if items := reduce(node.get("items"), levels - 1, followed):
            kept["items"] = items
        if branches := [branch for each in _branches(node) if (branch := reduce(each, levels - 1, followed))]:
            kept["anyOf"] = branches
        return kept

    return {"type": "object", **reduce(schema, _LEVELS_MAX, ("#",))}


def defaults_in(schema: Json) -> Json:
    return {name: each["default"] for name, each in schema.get("properties", {}).items() if "default" in each}


def numbers_in(schema: Mapping[str, Any]) -> set[str]:
    """The arguments that can only be numbers."""

    def types(node: object) -> set[str]:
        if not isinstance(node, Mapping):
            return {"any"}
        if branches := _branches(node):
            return set().union(*map(types, branches))
        named = node.get("type", "any")
        return set(map(str, named)) if isinstance(named, list) else {str(named)}

    properties = schema.get("properties") or {}
    return {name for name, each in properties.items() if types(each) <= {"integer", "number", "null"}}


def as_number(value: object) -> object:
    """Frameworks take "500" for 500, so a retry that spells it that way is the same write."""
    return Decimal(value) if isinstance(value, str) and _NUMBER.fullmatch(value) else value


def _branches(node: Mapping[str, Any]) -> list[Any]:
    return [branch for key in _BRANCHES if isinstance(node.get(key), list) for branch in node[key]]


def _target(root: Mapping[str, Any], reference: str) -> Mapping[str, Any]:
    node: Any = root if reference.startswith("#/") else None
    for step in reference.split("/")[1:]:
        node = node.get(step) if isinstance(node, Mapping) else None
    return node if isinstance(node, Mapping) else {}
