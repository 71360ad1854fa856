"""Settings that come in layers."""

from typing import Any

Settings = dict[str, Any]


def merge(*layers: Settings) -> Settings:
    """New settings, in which later layers win."""
    result: Settings = {}
    for layer in layers:
        _apply(result, layer)
    return result


def _apply(target: Settings, layer: Settings) -> None:
    for key, value in layer.items():
        if isinstance(value, dict) and isinstance(target.get(key), dict):
            _apply(target[key], value)
        else:
            target[key] = value
