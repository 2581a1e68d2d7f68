"""The plots, each from plain arrays to a PNG file that the pages and TensorBoard share."""

import math
import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch

from figcls.data.taxonomy import spell_out
from figcls.report.canvas import BLUE, GREEN, INK, MUTED, ORANGE, RULE, WASH, Sheet, legible, plot, sheet
from figcls.report.wording import percent

MOST_CLASSES = 32
"""More cannot be read in one picture."""


@plot
def confusion_matrix(counts: np.ndarray, classes: Sequence[str], title: str = "") -> Sheet:
    """`counts` is (classes, classes + 1), labels by answers, with the figures that have no answer last.

    Past `MOST_CLASSES`, only the classes that take part in the most mistakes are drawn.
    """
    mistakes = counts * (1 - np.eye(len(counts), len(counts) + 1))
    shown = np.sort(np.argsort(-(mistakes.sum(1) + mistakes.sum(0)[:-1]), kind="stable")[:MOST_CLASSES])
    full, short = legible([spell_out(name) for name in classes]), legible(classes, 36)
    counts = counts[shown]
    columns = [(short[index], counts[:, index]) for index in shown]
    rest = [("other classes", np.delete(counts[:, :-1], shown, 1).sum(1)), ("unreadable", counts[:, -1])]
    columns += [(name, column) for name, column in rest if column.any()]
    cells = np.stack([column for _, column in columns], axis=1)

    side = float(np.clip(5.6 / len(columns), 0.25, 0.7))
    figure, axes = sheet(side * cells.shape[1], side * cells.shape[0])
    # The root keeps a rare mistake visible beside a full diagonal.
    strength = np.sqrt(cells / np.maximum(cells.sum(1, keepdims=True), 1))[..., None]
    hue = np.where(np.eye(len(shown), len(columns))[..., None], to_rgb(BLUE), to_rgb(ORANGE))
    axes.pcolormesh(hue * strength + np.array(to_rgb(WASH)) * (1 - strength), edgecolors="white", linewidth=0.8)
    for row, column in np.argwhere(cells):
        count, colour = cells[row, column], "white" if strength[row, column, 0] > 0.72 else INK
        text = str(count) if count < 10_000 else f"{count / 1000:.0f}k"
        size = min(10, side * (26 if len(text) < 4 else 22))
        axes.text(column + 0.5, row + 0.52, text, ha="center", va="center", color=colour, size=size, in_layout=False)
    names = [name for name, _ in columns]
    axes.set_xticks(np.arange(len(names)) + 0.5, names, rotation=50, ha="right", rotation_mode="anchor")
    axes.set_yticks(np.arange(len(shown)) + 0.5, [full[index] for index in shown])
    axes.set(xlabel="Predicted", ylabel="Label", ylim=(len(shown), 0), frame_on=False)
    axes.set_title(title, y=1)
    return figure


@plot
def precision_recall_curves(
    curves: Mapping[int, tuple[np.ndarray, np.ndarray, float]], classes: Sequence[str]
) -> Sheet:
    """A small panel for each position in `classes` that has a curve: recall, precision and average precision."""
    names = legible([spell_out(name) for name in classes], 40)
    across, pitch_x, pitch_y = min(len(curves), 6), 1.14, 1.62
    down = math.ceil(len(curves) / across)
    # All panels share one axes, since matplotlib spends more on an axes than on anything drawn in it.
    figure, axes = sheet(1.45 * across, 1.7 * down)
    square, frames, lines = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]), [], []
    for place, (index, (recall, precision, average)) in enumerate(curves.items()):
        corner = np.array([place % across * pitch_x, -(place // across) * pitch_y])
        frames.append(corner + square)
        lines.append(corner + np.column_stack([recall.repeat(2)[1:], precision.repeat(2)[:-1]]))  # as steps
        name = textwrap.fill(names[index], 22)
        axes.text(corner[0], corner[1] + 1.16, name, size=7.5, va="bottom")
        axes.text(corner[0], corner[1] + 1.04, f"AP {percent(average)}", size=7.5, color=MUTED, va="bottom")
    axes.add_collection(PolyCollection(frames, facecolors=WASH, edgecolors=RULE, linewidths=0.6))
    axes.add_collection(LineCollection(lines, colors=BLUE, linewidths=1.3))
    axes.set(xlim=(-0.03, across * pitch_x - 0.1), ylim=(-(down - 1) * pitch_y - 0.04, 1.42), xticks=[], yticks=[])
    axes.set(xlabel="Recall, 0 to 100 %", ylabel="Precision, 0 to 100 %", frame_on=False)
    return figure


@plot
def accuracy_against_coverage(curves: Mapping[str, tuple[np.ndarray, np.ndarray]], targets: Sequence[float]) -> Sheet:
    """One line of coverage and accuracy for each named split."""
    figure, axes = sheet(6.6, 2.5)
    for (name, (coverage, accuracy)), colour in zip(curves.items(), (BLUE, ORANGE, GREEN), strict=False):
        axes.plot(
            100 * coverage, 100 * accuracy, color=colour, label=name, marker="o", ms=4, markevery=[-1], clip_on=False
        )
    axes.hlines([100 * target for target in targets], 0, 100, color=MUTED, linewidth=0.7, linestyle=(0, (4, 3)))
    axes.set(xlim=(0, 100), xlabel="Figures accepted, most confident first (%)", ylabel="Accuracy of those (%)")
    axes.grid()
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0.2)
    return figure


@plot
def bars(
    names: Sequence[str],
    shares: Sequence[float],
    quantity: str,
    intervals: Sequence[Sequence[float]] | None = None,
    kinds: Sequence[tuple[str, str]] | None = None,
) -> Sheet:
    """A bar for each share. An interval may be empty. `kinds` gives each bar its entry in the legend and its colour."""
    labels, values, rows = legible(names, 60), 100 * np.array(shares), np.arange(len(names))
    figure, axes = sheet(5.4, 0.27 * len(names) + 0.1)
    colours = [colour for _, colour in kinds] if kinds else [BLUE if value >= 0 else ORANGE for value in values]
    axes.barh(rows, values, height=0.66, color=colours)
    for row, value, ends in zip(range(len(names)), values, intervals or [()] * len(names), strict=True):
        if ends:
            axes.plot(100 * np.array(ends), [row, row], color=INK, linewidth=1, marker="|", markersize=5)
        axes.text(1.11, row, percent(value / 100), transform=axes.get_yaxis_transform(), ha="right", va="center")
    axes.set_yticks(rows, labels)
    axes.set(xlabel=f"{legible([quantity], 80)[0]} (%)", ylim=(len(names) - 0.4, -0.6))
    axes.grid(axis="x")
    if kinds:
        entries = [Patch(color=colour, label=kind) for kind, colour in dict(kinds).items()]
        axes.legend(handles=entries, loc="lower left", bbox_to_anchor=(0, 1), ncols=4, borderaxespad=0.2)
    return figure


@plot
def correlation_matrix(matrix: np.ndarray, widths: Mapping[str, int]) -> Sheet:
    """The correlation between all columns, with the blocks outlined and named."""
    labels, size = legible([f"{name} ({width:,})" for name, width in widths.items()]), len(matrix)
    figure, axes = sheet(5.2, 5.2)
    step = math.ceil(size / 1500)
    image = axes.imshow(matrix[::step, ::step], cmap="RdBu_r", vmin=-1, vmax=1, extent=(0, size, size, 0))
    edges = np.cumsum([0, *widths.values()])
    axes.hlines(edges, 0, size, color=MUTED, linewidth=0.4, clip_on=False)
    axes.vlines(edges, 0, size, color=MUTED, linewidth=0.4, clip_on=False)
    # Evenly spaced names with a line to their block, because narrow blocks leave no room beside them.
    places, middles = (np.arange(len(labels)) + 0.5) * size / len(labels), (edges[:-1] + edges[1:]) / 2
    leaders = [[(-0.08 * size, place), (0, middle)] for place, middle in zip(places, middles, strict=True)]
    axes.add_collection(LineCollection(leaders, colors=MUTED, linewidths=0.6, clip_on=False), autolim=False)
    for label, place in zip(labels, places, strict=True):
        axes.text(-0.09 * size, place, label, ha="right", va="center")
    axes.set(xticks=[], yticks=[], frame_on=False)
    figure.colorbar(image, cax=axes.inset_axes((1.03, 0.25, 0.025, 0.5)), ticks=[-1, 0, 1], label="Correlation")
    return figure
