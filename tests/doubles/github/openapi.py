"""Checks against GitHub's own OpenAPI description, where the machine has it."""

import json
from functools import cache

from tests.support.needs import ROOT

DESCRIPTION = ROOT.parent / "shared" / "data" / "github" / "rest-subset.json"


@cache
def description():
    return json.loads(DESCRIPTION.read_bytes()) if DESCRIPTION.exists() else {"paths": {}}


def follow(node):
    while "$ref" in node:
        _, _, section, name = node["$ref"].split("/")
        node = description()["components"][section][name]
    return node


def operation(route):
    return description()["paths"].get(route.template, {}).get(route.method.lower())


def _schema(holder):
    return follow(holder).get("content", {}).get("application/json", {}).get("schema")


def _errors(schema, value, *, partial):
    from openapi_schema_validator import OAS30Validator

    validator = _partial_validator() if partial else OAS30Validator
    root = schema | {"components": description()["components"]}
    return [f"{error.json_path}: {error.message[:200]}" for error in validator(root).iter_errors(value)]


@cache
def _partial_validator():
    from jsonschema.validators import extend
    from openapi_schema_validator import OAS30Validator

    # With fields left out, a value may fit several alternatives.
    return extend(OAS30Validator, {"required": lambda *_: (), "oneOf": _any_of, "anyOf": _any_of})


def _any_of(validator, alternatives, value, schema):
    faults = [list(validator.descend(value, alternative)) for alternative in alternatives]
    return min(faults, key=len)


def _alternatives(schema):
    schema = follow(schema)
    inner = [part for key in ("allOf", "anyOf", "oneOf") for part in schema.get(key, ())]
    return [schema, *(found for part in inner for found in _alternatives(part))]


def _unknown(schemas, value, path="$"):
    """Fields that no alternative of the schema declares."""
    schemas = [found for schema in schemas for found in _alternatives(schema)]
    if isinstance(value, list):
        for item in value:
            yield from _unknown(
                [schema["items"] for schema in schemas if "items" in schema], item, f"{path}[]"
            )
    elif isinstance(value, dict) and any("properties" in schema for schema in schemas):
        for key, item in value.items():
            declared = [
                schema["properties"][key] for schema in schemas if key in schema.get("properties", {})
            ]
            yield from (
                _unknown(declared, item, f"{path}.{key}") if declared else [f"{path}.{key}: no such field"]
            )


def request_faults(route, request):
    if not (found := operation(route)):
        return []
    names = {follow(parameter)["name"] for parameter in found.get("parameters", ())}
    faults = [f"?{name}: no such parameter" for name in request.query if name not in names]
    if schema := _schema(found.get("requestBody", {})):
        faults += [*_errors(schema, request.body, partial=False), *_unknown([schema], request.body)]
    return faults


def reply_faults(route, reply):
    """A reply may leave fields out. Those it has must be GitHub's, with GitHub's types."""
    if not (found := operation(route)):
        return []
    if str(reply.status) not in found["responses"]:
        return [f"status {reply.status} is not described"]
    if not (schema := _schema(found["responses"][str(reply.status)])):
        return []
    # One function shapes all the items of a page, so its ends stand for it.
    body = reply.body[:1] + reply.body[1:][-1:] if isinstance(reply.body, list) else reply.body
    return [*_errors(schema, body, partial=True), *_unknown([schema], body)]
