"""The one way in which settings are checked: by pydantic, against their type annotations."""

import re
from functools import cache
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from figcls.errors import FigclsError

TYPE = re.compile(r"(constrained-)?(int|float|str|bool)|\w+\[.*")
"""Each alternative of a union fails in its own way, and pydantic adds its type to the setting's name."""


def validate(value: Any, annotation: Any, *name: str) -> Any:
    """`value` as the type `annotation`, or else an error that calls the setting by the parts of its `name`."""
    try:
        return _adapter(annotation).validate_python([value])[0]
    except ValidationError as error:
        faults = [(".".join([*name, *_path(fault["loc"])]), fault) for fault in error.errors()]
    setting, first = faults[0]
    if first["type"] == "value_error":
        raise FigclsError(str(first["ctx"]["error"]))
    if first["type"] in ("extra_forbidden", "missing"):
        raise FigclsError(f"{setting} is {'missing' if first['type'] == 'missing' else 'not a setting'}.")
    wanted = (re.sub("^Input should be |, unable.*", "", fault["msg"]) for own, fault in faults if own == setting)
    raise FigclsError(f"{setting} must be {' or '.join(wanted)}, not {first['input']!r}.")


def _path(location: tuple[int | str, ...]) -> list[str]:
    return [part for part in location if isinstance(part, str) and not TYPE.fullmatch(part)]


@cache
def _adapter(annotation: Any) -> TypeAdapter:
    """Of a list, because the type itself may bring a configuration, which could not then be given."""
    return TypeAdapter(list[annotation], config=ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False))
