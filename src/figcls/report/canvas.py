"""What all plots share: the style, labels that can always be drawn, and the way to a PNG."""

import functools
import io
from collections.abc import Callable, Sequence
from typing import ParamSpec

import matplotlib as mpl
from matplotlib import font_manager, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Sheet
from matplotlib.ft2font import FT2Font

from figcls.report.wording import one_line

INK, MUTED, RULE, WASH = "#1d2733", "#5f6b7a", "#d9dee5", "#f4f6f9"
BLUE, ORANGE, GREEN = "#2563a8", "#d1600f", "#2a8a6b"
DPI = 150
STYLE = {
    "font.family": ["DejaVu Sans"],
    "font.size": 8.5,
    "text.parse_math": False,  # a `$` in a user's label is a dollar sign
    "text.color": INK,
    "axes.edgecolor": RULE,
    "axes.labelcolor": MUTED,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
}
Arguments = ParamSpec("Arguments")


def plot(draw: Callable[Arguments, Sheet]) -> Callable[Arguments, bytes]:
    """Run a drawing function in our style, whatever the user's matplotlib settings, and give its PNG file."""

    @functools.wraps(draw)
    def finished(*args: Arguments.args, **kwargs: Arguments.kwargs) -> bytes:
        buffer = io.BytesIO()
        with style.context(STYLE, after_reset=True):
            draw(*args, **kwargs).savefig(buffer, format="png", dpi=DPI, bbox_inches="tight", pad_inches=0.08)
        return buffer.getvalue()

    return finished


def sheet(width: float, height: float) -> tuple[Sheet, Axes]:
    """A figure whose axes measure so many inches. Labels lie outside them, and the PNG grows to hold them."""
    figure = Sheet((width, height), dpi=DPI)
    return figure, figure.add_axes((0, 0, 1, 1))


def legible(names: Sequence[str], longest: int = 44) -> list[str]:
    """Users' names as labels. Call it inside a `plot`, before `sheet`: it adds the fonts that they need.

    A name that is too long, or that no installed font can draw, carries its row number in the table beside the plot.
    """
    labels = []
    for number, name in enumerate(map(one_line, names), 1):
        families = [_family_with(letter) for letter in name if not letter.isascii()]
        if None in families:
            labels.append(f"#{number}")
            continue
        mpl.rcParams["font.family"] = list(dict.fromkeys([*mpl.rcParams["font.family"], *families]))
        labels.append(name if len(name) <= longest else f"#{number} {name[: longest - 5]}…")
    return labels


@functools.cache
def _family_with(letter: str) -> str | None:
    """The first installed font family that has this character, ours before the others."""
    regular = {font.name for font in font_manager.fontManager.ttflist if (font.weight, font.style) == (400, "normal")}
    families = ["DejaVu Sans", *sorted(name for name in regular if "Last Resort" not in name)]
    return next((family for family in families if _font(family).get_char_index(ord(letter))), None)


@functools.cache
def _font(family: str) -> FT2Font:
    return FT2Font(font_manager.findfont(font_manager.FontProperties(family=[family])))
