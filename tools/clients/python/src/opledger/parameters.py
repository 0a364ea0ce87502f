"""From a function's signature and docstring to a JSON Schema, and from JSON arguments back to Python values."""

import inspect
import types
import typing
from collections.abc import Callable, Collection, Iterable, Mapping, MutableSequence, Sequence
from typing import Annotated, Any

import docstring_parser
import pydantic
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from .answers import Json
from .exact_json import with_floats
from .foreign import check_is_not_injected
from .op import Op


class _SchemaWriter(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def decimal_schema(self, schema: core_schema.DecimalSchema) -> JsonSchemaValue:
        # pydantic also allows a string, but then "19.90" and 19.9 would count as different writes.
        either = super().decimal_schema(schema)
        number: JsonSchemaValue = next(branch for branch in either["anyOf"] if branch["type"] == "number")
        return number


class Function:
    """A send, lookup, poll or facts function, which may take an `Op` ahead of the tool's arguments."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.name: str = getattr(function, "__name__", type(function).__name__)
        parameters = list(inspect.signature(function).parameters.values())
        self.takes_op = bool(parameters) and self._is_op(parameters[0])
        self.signature = inspect.Signature(parameters[self.takes_op :])
        self.named = {p.name: p for p in self.signature.parameters.values() if p.kind != p.VAR_KEYWORD}
        self.takes_rest = len(self.named) < len(self.signature.parameters)
        for parameter in self.named.values():
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.POSITIONAL_ONLY):
                raise TypeError(f"{self.name}: a model gives arguments by name, so it cannot fill `{parameter}`.")
            if parameter.name == "self":
                raise TypeError(f"{self.name} is a method. Wrap it once it is bound: ledger.tool(shop.{self.name}).")
            if self._is_op(parameter):
                raise TypeError(f"{self.name}: `op` must be the first parameter.")

    def _is_op(self, parameter: inspect.Parameter) -> bool:
        hint = parameter.annotation
        if hint is parameter.empty:
            return parameter.name == "op"
        # As text, it may name an import that only type checkers see.
        return hint is Op or (isinstance(hint, str) and hint.rpartition(".")[2] == "Op")

    def type_of(self, parameter: inspect.Parameter) -> Any:
        if parameter.annotation is parameter.empty:
            return Any
        holder = types.SimpleNamespace(__annotations__={"value": parameter.annotation})
        scope = getattr(inspect.unwrap(getattr(self.function, "func", self.function)), "__globals__", {})
        try:
            return typing.get_type_hints(holder, scope, include_extras=True)["value"]
        except NameError as error:
            raise TypeError(f"{self.name}: the type of `{parameter.name}` cannot be found: {error}.") from None

    def __call__(self, op: Op, values: Mapping[str, Any]) -> Any:
        taken = {name: value for name, value in values.items() if self.takes_rest or name in self.named}
        return self.function(op, **taken) if self.takes_op else self.function(**taken)


class Parameters:
    """A tool's parameters, read from its send function.

    The function takes one item as the parameter `each`, where `schema` and `signature`, being for callers, have a list.
    """

    def __init__(self, send: Function, each: str | None = None) -> None:
        # Fields have names of their own, since pydantic reserves some that a parameter may have, such as `json`.
        self._names = {f"field_{place}": name for place, name in enumerate(send.named)}
        fields: dict[str, Any] = {}
        for field, name in self._names.items():
            parameter = send.named[name]
            check_is_not_injected(send.name, name, send.type_of(parameter))
            default = ... if parameter.default is parameter.empty else parameter.default
            fields[field] = (Annotated[send.type_of(parameter), pydantic.Field(alias=name)], default)
        config = pydantic.ConfigDict(extra="allow" if send.takes_rest else "forbid")
        try:
            self._model = pydantic.create_model(send.name, __config__=config, **fields)
            self.schema: Json = self._model.model_json_schema(schema_generator=_SchemaWriter)
        except pydantic.PydanticUserError as error:
            raise TypeError(f"{send.name} has a parameter that JSON cannot carry. {error.message}") from error
        self.schema.pop("title", None)
        self.signature = send.signature
        if each is not None:
            self._take_list(send, each)

        docstring = docstring_parser.parse(inspect.getdoc(send.function) or "")
        self.description = "\n\n".join(filter(None, [docstring.short_description, docstring.long_description]))
        for documented in docstring.params:
            if documented.description and documented.arg_name in self.schema["properties"]:
                self.schema["properties"][documented.arg_name].setdefault("description", documented.description)

    def _take_list(self, send: Function, each: str) -> None:
        if not isinstance(each, str) or each not in send.named:
            raise TypeError(f"`each` is {each!r}, which is not a parameter of {send.name}.")
        if each not in self.schema.get("required", ()):
            raise TypeError(f"{send.name} is given one item of a list as `{each}`, so that cannot have a default.")
        item = self.schema["properties"][each]
        if _is_list(send.type_of(send.named[each])):
            raise TypeError(
                f"{send.name} is given one item of a list as `{each}`, so annotate it as one item: `str` for a list of "
                "strings. If each item is itself a list, make it a tuple, as in `tuple[str, ...]`."
            )
        self.schema["properties"][each] = {"type": "array", "items": item}
        listed = send.named[each].replace(annotation=types.GenericAlias(list, send.type_of(send.named[each])))
        self.signature = inspect.Signature(list({**send.signature.parameters, each: listed}.values()))

    def values_of(self, arguments: Json) -> Json:
        """Raises `ValueError` if a validator, which the schema could not express, refuses them."""
        try:
            model = self._model.model_validate(with_floats(arguments), strict=False)
        except pydantic.ValidationError as error:
            problems = (f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors())
            raise ValueError("; ".join(problems)) from None
        return {name: getattr(model, field) for field, name in self._names.items()} | (model.model_extra or {})


def _is_list(hint: Any) -> bool:
    origin, parts = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin is Annotated:
        return _is_list(parts[0])
    if origin in (typing.Union, types.UnionType):
        return all(_is_list(part) for part in parts if part is not types.NoneType)
    return origin in (list, set, frozenset, Sequence, MutableSequence, Collection, Iterable)
