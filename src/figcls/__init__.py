"""figcls tells what kind of picture a biomedical figure is, from its pixels, caption and article text."""

from importlib import import_module
from typing import Any

from figcls.errors import FigclsError
from figcls.registry import register

__all__ = ["Extractor", "FigclsError", "features", "load", "read_image", "register", "split_caption"]

# Imported on first use, so that `figcls --help` does not wait for torch.
_HOMES = {
    "Extractor": "features.base",
    "load": "engine.predictor",
    "read_image": "data.images.reader",
    "split_caption": "curation.panels.subcaptions",
}


def __getattr__(name: str) -> Any:
    if name in ("features", "train"):
        return import_module(f"figcls.{name}")
    if name == "__version__":
        return import_module("importlib.metadata").version("figcls")
    if name in _HOMES:
        return getattr(import_module(f"figcls.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'figcls' has no attribute {name!r}")
