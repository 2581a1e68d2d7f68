"""Hydra's command line, made to take paths as people type them and to report mistakes plainly."""

import argparse
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hydra.errors import HydraException, OverrideParseException
from omegaconf.errors import OmegaConfBaseException

from figcls.errors import FigclsError
from figcls.runtime.outputs import numbered

_PACKAGE = Path(__file__).parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"
"""A wheel has the configs inside the package. A checkout has them at its top."""

VERBATIM = re.compile(
    r"(\+{0,2}(?:data\.(?:path|label|group|image|caption|fulltext)|out|backbone|text_encoder|codebook))=(.+)", re.DOTALL
)
"""Settings whose values are names on the user's disk, which Hydra's grammar must not interpret."""


def quote_paths(arguments: list[str]) -> list[str]:
    """Quote the values of path settings, so that `data.path=~/run (1)/Fälle` means what it says."""
    sweep = "--multirun" in arguments or "-m" in arguments
    outs = [argument.removeprefix("out=") for argument in arguments if argument.startswith("out=")]
    if sweep and not outs:
        arguments = [f"out={_new_folder(Path('runs', 'multirun'))}", *arguments]
    elif sweep:
        summary = Path(outs[-1], "multirun.yaml").expanduser()  # Hydra replaces it unasked
        if summary.exists() and b"predict_unlabelled" not in summary.read_bytes():
            raise FigclsError(f"{summary.parent} holds another program's multirun. Choose a new folder.")
    quoted = []
    for argument in arguments:
        if (match := VERBATIM.fullmatch(argument)) and match[2] != "null":
            argument = f"{match[1]}={_quote_value(match[2], sweep and match[1] != 'out')}"
        quoted.append(argument)
    return sorted(quoted, key=lambda argument: argument in ("--multirun", "-m"))  # argparse wants overrides together


def _new_folder(name: Path) -> Path:
    """Make the first of the numbered folders that does not exist, which no other command can then take."""
    for folder in numbered(name):
        with suppress(FileExistsError):
            folder.mkdir(parents=True)
            break
    return folder


def skip_help_check() -> None:
    """Python 3.14's argparse checks each help text as it is added, and fails on one that Hydra 1.3 makes lazily."""
    argparse.ArgumentParser._check_help = lambda *_: None  # type: ignore[attr-defined]


def _quote_value(value: str, sweep: bool) -> str:
    if Path(value).expanduser().exists():
        return _quote(value)
    if value[0] == "[" and value[-1] == "]":
        return f"[{_quote_items(value[1:-1])}]"
    return _quote_items(value) if sweep or value[0] == value[-1] in "'\"" else _quote(value)


def _quote_items(text: str) -> str:
    items = re.findall(r"""\s*('[^']*'|"[^"]*"|[^,]+)""", text)
    return ",".join(item if item[0] == item[-1] in "'\"" else _quote(item.strip()) for item in items)


def _quote(text: str) -> str:
    text = re.sub(r"(\\*)\$\{", r"\1\1\\${", text)  # not an interpolation
    return "'" + re.sub(r"(\\*)('|$)", lambda match: 2 * match[1] + ("\\'" if match[2] else ""), text) + "'"


@contextmanager
def plain_hydra_errors() -> Iterator[None]:
    """Turn the errors of Hydra and OmegaConf into ours."""
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        raise FigclsError(_explain(error)) from None


def _explain(error: Exception) -> str:
    """Hydra's message, less its search path and its pointers to its own manual."""
    message = re.split(r"\n+(?:Config search path|See https://|\s+full_key)", str(error))[0].strip()
    if unknown := re.match(r"Could not override '(.*?)'\.", message):
        return f"There is no setting {unknown[1]!r}. `figcls train --help` lists them; a new one takes a leading +."
    if isinstance(error, OverrideParseException):
        return f"Settings are written as name=value, as in data.path=figures/. {message}"
    return message or str(error.__cause__)
