"""Any animatable property of an object, by its data path, as a list of numbers."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from bpy.types import Object
from bpy.utils import unescape_identifier

from .transaction import Transaction

_BONE = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\]')
_CUSTOM = re.compile(r'(.*)\["((?:[^"\\]|\\.)*)"\]')


def split_path(path: str) -> tuple[str, str]:
    """The bone that a data path leads to, or "" for the object itself, and the rest of the path."""
    of_bone = _BONE.match(path)
    return (unescape_identifier(of_bone[1]), path[of_bone.end() :].removeprefix(".")) if of_bone else ("", path)


def read_property(obj: Object, path: str) -> list[float] | None:
    """None where there is no such property, or it is not made of numbers."""
    try:
        value = obj.path_resolve(path)
        return None if isinstance(value, str) else [*map(float, value[:] if hasattr(value, "__len__") else [value])]
    except (ValueError, TypeError, KeyError):
        return None


def write_property(obj: Object, path: str, numbers: list[float], change: Transaction) -> None:
    """Does nothing where the property is gone."""
    old = read_property(obj, path)
    if old is not None and len(old) == len(numbers) and old != numbers:
        change.on_failure(lambda: _write(obj, path, old))
        _write(obj, path, numbers)


def write_properties(obj: Object, values: Mapping[str, list[float]], change: Transaction) -> None:
    """Writes all of them, and has all of them put back on a failure, whatever has been written to them since."""
    old = {path: numbers for path in values if (numbers := read_property(obj, path)) is not None}
    change.on_failure(partial(overwrite_properties, obj, old))
    overwrite_properties(obj, {path: values[path] for path in old if len(old[path]) == len(values[path])})


def overwrite_properties(obj: Object, values: Mapping[str, list[float]]) -> None:
    for path, numbers in values.items():
        _write(obj, path, numbers)


def _write(obj: Object, path: str, numbers: list[float]) -> None:
    now = obj.path_resolve(path)
    value: Any = [*map(type(now[0]), numbers)] if hasattr(now, "__len__") else type(now)(numbers[0])
    custom = _CUSTOM.fullmatch(path)
    owner_path, name = custom.groups() if custom else path.rpartition(".")[::2]
    owner = obj.path_resolve(owner_path) if owner_path else obj
    if custom:
        owner[unescape_identifier(name)] = value
        obj.update_tag()
    else:
        setattr(owner, name, value)
