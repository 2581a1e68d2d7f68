"""A blank Matplotlib figure to draw on, and the fonts that come with Matplotlib, so that no machine lacks them."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

T = TypeVar("T")
Random = np.random.Generator
FONTS = ("DejaVu Sans", "DejaVu Sans", "DejaVu Serif", "STIXGeneral")
MONOSPACE = "DejaVu Sans Mono"
COLOURS = ("#d62728", "#1f77b4", "#2ca02c", "#ff7f0e", "#9467bd", "#e6c700", "#17becf", "#e377c2", "#7f7f7f")


def pick(rng: Random, choices: Sequence[T]) -> T:
    return choices[int(rng.integers(len(choices)))]


def canvas(width: float, height: float, columns: float = 1, rows: float = 1, margin: float = 0.02) -> Axes:
    """Bare axes of that many inches, whose x runs to `columns` and whose y runs down to `rows`."""
    axes = Figure((width, height), dpi=90).add_axes((margin, 0.04, 0.98 - margin, 0.92))
    axes.set(xlim=(0, columns), ylim=(rows, 0))
    axes.set_axis_off()
    return axes


def box(axes: Axes, x: float, y: float, width: float, height: float, fill: Any, edge: Any = "none") -> None:
    axes.fill([x, x + width, x + width, x], [y, y, y + height, y + height], fc=fill, ec=edge, lw=0.8, clip_on=False)


def picture(axes: Axes) -> Image.Image:
    drawn = FigureCanvasAgg(axes.figure.figure)
    drawn.draw()
    return Image.fromarray(np.asarray(drawn.buffer_rgba())).convert("RGB")
