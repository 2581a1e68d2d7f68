"""Import OpenVINO so that it sends nothing.

`import openvino` also imports its conversion tool, which reports the import to a usage service and holds all of the
package's telemetry. figcls uses only the runtime and its front end for torch, so it leaves that tool unimported.
"""

import sys
import threading
from importlib import import_module
from typing import Any

TOOL = "openvino.tools.ovc"
_IMPORTING = threading.Lock()
_CORE: list[Any] = []


def load_openvino() -> Any:
    with _IMPORTING:
        if "openvino" not in sys.modules:
            sys.modules[TOOL] = None  # type: ignore[assignment]
            try:  # the package expects that the tool may be missing
                vars(import_module("openvino"))["__getattr__"] = _from_tool
            finally:
                del sys.modules[TOOL]
    return import_module("openvino")


def load_core() -> Any:
    """The one `Core` of this process, which is never freed.

    Each one gives its thread a new stack for signal handlers. Once several are freed out of order, a signal crashes.
    """
    ov = load_openvino()
    with _IMPORTING:
        if not _CORE:
            _CORE.append(ov.Core())
            _CORE[0].get_versions("CPU")
    return _CORE[0]


def _from_tool(name: str) -> Any:
    """A program that uses OpenVINO itself still finds `openvino.convert_model`."""
    if name == "convert_model":
        return import_module(TOOL).convert_model
    raise AttributeError(f"module 'openvino' has no attribute {name!r}")
