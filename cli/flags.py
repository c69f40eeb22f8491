"""Flags made from an operator's keywords, so that the two cannot drift apart."""

import math
from argparse import ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Collection
from functools import partial
from typing import Any

import bpy


def operator(name: str) -> Any:
    operators: Any = bpy.ops
    return getattr(operators.footfall, name)


def flag_of(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")


def add_keyword_flags(parser: Any, operator: Any, without: Collection[str] = ()) -> None:
    """`--step-length` for the operator's keyword `step_length`. `parser` may be a group of arguments too."""
    for keyword in _keywords(operator):
        if keyword.identifier not in without:
            about = (keyword.description or keyword.name).replace("%", "%%")
            about += ", in degrees" if keyword.unit == "ROTATION" else ""
            parser.add_argument(flag_of(keyword.identifier), dest=_slot(keyword), help=about, **_reading(keyword))


def given_keywords(args: Namespace, operator: Any) -> dict[str, Any]:
    """Only those that were typed, so that the others keep their saved values."""
    values = {keyword.identifier: getattr(args, _slot(keyword), None) for keyword in _keywords(operator)}
    return {name: value for name, value in values.items() if value is not None}


def _keywords(operator: Any) -> list[Any]:
    kinds = {"BOOLEAN", "INT", "FLOAT", "STRING", "ENUM"}
    return [each for each in operator.get_rna_type().properties if each.type in kinds and not each.is_hidden]


def _slot(keyword: Any) -> str:
    return f"keyword_{keyword.identifier}"


def _reading(keyword: Any) -> dict[str, Any]:
    if keyword.type == "BOOLEAN":
        return {"action": BooleanOptionalAction}
    if keyword.type == "ENUM":
        choices = [item.identifier for item in keyword.enum_items]
        return {"type": str.upper, "choices": choices or None, "metavar": None if choices else "NAME"}
    if keyword.type == "STRING":
        return {"metavar": "LIST" if keyword.identifier == "phases" else "NAME"}
    return {"type": partial(_number, keyword), "metavar": "N", "nargs": keyword.array_length or None}


def _number(keyword: Any, text: str) -> float:
    """Blender would clamp a number that is out of range without a word."""
    kind, wanted = (int, "a whole number") if keyword.type == "INT" else (float, "a number")
    try:
        value: float = kind(text)
    except ValueError:
        raise ArgumentTypeError(f"'{text}' is not {wanted}") from None
    typed = math.degrees if keyword.unit == "ROTATION" else float
    low, high, slack = typed(keyword.hard_min), typed(keyword.hard_max), 1e-4  # The limits are in single precision.
    if not low - slack <= value <= high + slack:
        limits = f"between {low:g} and {high:g}" if high < 1e30 else f"a number from {low:g} up"
        raise ArgumentTypeError(f"{text} is not {limits}")
    value = kind(min(max(value, low), high))
    return math.radians(value) if keyword.unit == "ROTATION" else value
