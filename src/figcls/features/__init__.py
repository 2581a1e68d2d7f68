"""Extractors: a batch of figures in, one block of features out."""

from typing import Any

from figcls.features import backbone, bovw, descriptors, fingerprint, meaning, text, tokens, viewpoint  # noqa: F401
from figcls.features.base import Extractor
from figcls.registry import build


def create(kind: str, **settings: Any) -> Extractor:
    """An extractor by name, ready to call: `create("cedd")(batch)`."""
    return build({"kind": kind, **settings}).eval()
