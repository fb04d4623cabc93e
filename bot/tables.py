"""Nested values from a repository's TOML, JSON or YAML files, which may hold anything."""

import json
import tomllib
from typing import Any

import yaml


def table_in(name: str, text: str, *keys: str) -> dict[str, Any]:
    """Return a table of a TOML, JSON or YAML file, or an empty one if it is missing or malformed."""
    try:
        if name.endswith((".yml", ".yaml")):
            return mapping(yaml.safe_load(text), *keys)
        return mapping(json.loads(text) if name.endswith(".json") else tomllib.loads(text), *keys)
    except (ValueError, yaml.YAMLError, RecursionError):
        return {}


def mapping(value: Any, *keys: str) -> dict[str, Any]:
    """Return the mapping under these keys, or an empty one if anything else is there."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return {str(key): item for key, item in value.items()} if isinstance(value, dict) else {}


def sequence(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    return [] if value is None else [value]
