"""A hash of everything that an extractor's output depends on, apart from the figure."""

import ast
import hashlib
import json
import re
import sys
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import torch

from figcls.data.images.views import View
from figcls.features.base import Extractor
from figcls.runtime.hashing import hash_bytes, hash_json

READER = View.__module__
IRRELEVANT = re.compile(r"figcls/(errors|registry|runtime/.*|data/(figure|images/(messages|memory)))\.py$")
"""Files that an extractor may import, and that cannot change its output."""
LIBRARIES = ("imagecodecs", "kornia", "pillow", "pydicom", "tifffile", "timm", "torch")


def cache_key(identity: str | None, extractor: Extractor, view: View, arithmetic: str = "") -> str | None:
    """The table for an extractor's rows. Besides its `identity`, it covers the working size and the image reader."""
    return (
        identity
        and f"{extractor.spec['kind']}-{hash_json([identity, repr(view), arithmetic, source_hash(READER)], 32)}"
    )


def identify(extractor: Extractor) -> str | None:
    """A hash of its source code, settings and weights.

    None if the source is not in a file, as in a notebook: then nothing can vouch for cached rows.
    """
    if extractor.identity or not (code := code_hash(type(extractor))):
        return extractor.identity
    settings = extractor.saved_spec() | {"precision": None}
    hashed = hashlib.sha256(json.dumps([code, settings], sort_keys=True, default=repr).encode())
    for name, tensor in extractor.state_dict().items():
        if tensor.dim() == 4:  # convolution weights are stored channels last, so this order needs no copy
            tensor = tensor.permute(0, 2, 3, 1)
        hashed.update(f"{name}{tensor.shape}".encode())
        hashed.update(tensor.cpu().reshape(-1).view(torch.uint8).numpy().data)
    return hashed.hexdigest()


def code_hash(kind: type) -> str | None:
    modules = [cls.__module__ for cls in kind.__mro__ if issubclass(cls, Extractor)]
    if not all(getattr(sys.modules.get(module), "__file__", None) for module in modules):
        return None
    return hash_json([*map(source_hash, modules), *_library_versions()], 64)


@cache
def _library_versions() -> list[str]:
    return [version(name) for name in LIBRARIES]


@cache
def source_hash(module: str) -> str:
    """Of the module and all that it imports, directly or not, from its own package."""
    package = module.partition(".")[0]
    root = Path(getattr(sys.modules[package], "__file__", None) or next(iter(sys.modules[package].__path__)) + "/_")
    root = root.parent.parent if hasattr(sys.modules[package], "__path__") else root.parent
    pending, seen = [Path(str(getattr(sys.modules.get(module), "__file__", None) or find_spec(module).origin))], set()  # type: ignore[union-attr]
    while pending:
        file = pending.pop()
        if file not in seen and not IRRELEVANT.search(file.as_posix()):
            seen.add(file)
            pending += _imported_files(file, root)
    return hash_bytes("".join(map(_code_of, sorted(seen))))


class _WithoutProse(ast.NodeTransformer):
    """Drops docstrings and what is raised or logged, so that rewording a message keeps every user's cache."""

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        return ast.Raise(None, None)

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        is_logged = isinstance(node.value, ast.Call) and ast.unparse(node.value.func).startswith("log.")
        return None if is_logged or isinstance(node.value, ast.Constant) else node


@cache
def _parsed(file: Path) -> ast.AST:
    return _WithoutProse().visit(ast.parse(file.read_bytes()))


@cache
def _code_of(file: Path) -> str:
    return ast.dump(_parsed(file), annotate_fields=False)


@cache
def _imported_files(file: Path, root: Path) -> list[Path]:
    """The files that `file` imports: those of its own package under `root` or, for a lone script, those beside it."""
    own = file.relative_to(root).parts
    found = []
    for node in ast.walk(_parsed(file)):
        if isinstance(node, ast.Import):
            choices = [[alias.name.split(".")] for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = [*(own[: -node.level] if node.level else ()), *filter(None, (node.module or "").split("."))]
            choices = [[[*base, alias.name], base] for alias in node.names]  # a submodule, or else a name in the module
        else:
            continue
        for names in choices:
            paths = [root.joinpath(*name) for name in names if name and (len(own) == 1 or name[0] == own[0])]
            files = [file for path in paths for file in (path.with_suffix(".py"), path / "__init__.py")]
            found += [file for file in files if file.is_file()][:1]
    return found
