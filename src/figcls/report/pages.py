"""The HTML templates, in which every value is escaped."""

import base64
import functools
import io
import re
from collections.abc import Iterable, Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from figcls.data.taxonomy import spell_out
from figcls.report import wording

MOST_ROWS = 500
NUMBER = re.compile(r"([-−–+.,%()\d\s]|to)*")


def render(template: str, **values: Any) -> str:
    """Fill a file of `templates/`."""
    page = _environment().get_template(template).render(values)
    return page.encode(errors="replace").decode()  # a file name need not be valid Unicode


def _columns(rows: Iterable[Mapping[str, Any]]) -> dict[str, bool]:
    """The columns of a table, and whether each holds only numbers, which are set flush right."""
    numeric: dict[str, bool] = {}
    for row in rows:
        for name, value in row.items():
            numeric[name] = numeric.get(name, True) and bool(NUMBER.fullmatch(wording.cell(value)))
    return numeric


def _data_uri(file: bytes, kind: str) -> str:
    return f"data:image/{kind};base64," + base64.b64encode(file).decode("ascii")


def _png_width(png: bytes) -> int:
    """The width on the page: two thirds of the pixels, which keeps a plot's text sharp and as large as a table's."""
    return Image.open(io.BytesIO(png)).width * 2 // 3


@functools.cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("figcls.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"columns": _columns, "spell_out": spell_out}
    environment.filters |= {"data_uri": _data_uri, "png_width": _png_width}
    environment.globals |= {"words": wording, "most_rows": MOST_ROWS}
    return environment
