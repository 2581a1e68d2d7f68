"""Names to classes. Hydra configs and saved models both describe a part as a spec, which `build` turns into it."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from importlib.metadata import entry_points
from typing import Any, TypeVar

from figcls.errors import FigclsError

Spec = Mapping[str, Any]
"""`kind`, a registered name, and the arguments of that class: `{"kind": "pca", "components": 40}`."""

T = TypeVar("T", bound=type)

_CLASSES: dict[str, type] = {}


def register(kind: str) -> Callable[[T], T]:
    """Class decorator that makes an extractor, learner or classifier available as `kind`."""

    def add(cls: T) -> T:
        taken = _CLASSES.get(kind, cls)
        if (taken.__module__, taken.__qualname__) != (cls.__module__, cls.__qualname__):
            raise FigclsError(f"The name {kind!r} already belongs to {taken.__module__}.{taken.__qualname__}.")
        _CLASSES[kind] = cls
        return cls

    return add


def lookup(kind: str) -> type:
    """The class registered as `kind`, by figcls or by an installed package."""
    if kind not in _CLASSES:
        _load_plugins()
    if kind not in _CLASSES:
        raise FigclsError(
            f"Nothing is registered as {kind!r}. If it comes from another package, install that package. "
            f"Known names: {', '.join(sorted(_CLASSES))}."
        )
    return _CLASSES[kind]


def build(spec: Spec, **context: Any) -> Any:
    """Make the part that `spec` describes. It remembers its arguments, defaults included, as `.spec`."""
    arguments = {**spec, **context}
    kind = arguments.pop("kind", None)
    if kind is None:
        raise FigclsError(f"This part of the configuration needs a `kind`: {dict(spec)}")
    cls = lookup(kind)
    try:
        bound = inspect.signature(cls).bind(**arguments)
    except TypeError as error:
        raise FigclsError(f"Wrong settings for {kind!r}: {error}.") from None
    part = cls(**arguments)
    defaults = {p.name: p.default for p in bound.signature.parameters.values() if p.default is not p.empty}
    part.spec = {"kind": kind, **defaults, **arguments}
    return part


def require_positive(**settings: Any) -> None:
    """For a part's constructor: refuse settings that are not positive numbers."""
    for name, value in settings.items():
        if not isinstance(value, int | float) or not value > 0:
            raise FigclsError(f"{name} must be a positive number, not {value!r}.")


@cache
def _load_plugins() -> None:
    for entry in entry_points(group="figcls"):
        entry.load()
