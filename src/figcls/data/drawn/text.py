"""Figures that are mostly text: formulas, program listings, tables and screenshots."""

import numpy as np
from matplotlib.axes import Axes
from PIL import Image

from figcls.data.drawn.canvas import COLOURS, FONTS, MONOSPACE, Random, box, canvas, pick, picture

SYMBOLS = (*"xyztnkpfEHLRN", r"\alpha", r"\beta", r"\theta", r"\lambda", r"\mu", r"\sigma", r"\phi", r"\omega", "2")
FORMS = (
    *(r"{} + {}", r"{} - {}", r"{}\,{}", r"\frac{{{}}}{{{}}}", r"\frac{{\partial {}}}{{\partial {}}}", r"\sqrt{{{}}}"),
    *(r"\left({}\right)^2", r"\sum_{{i=1}}^{{n}} {}", r"\int_0^\infty {}\,dt", r"\exp\left(-{}\right)", r"\log {}"),
)
WORDS = (
    *("gene", "sample", "count", "score", "value", "group", "result", "model", "index", "data", "protein", "patient"),
    *("total", "age", "name", "type", "method", "control", "region", "query", "status", "size", "mean", "source"),
)
STATEMENTS = (
    ("def {}({}, {}):", "for {} in {}:", "if {} > {}:", "{} = {}({}, 3)", "return {}", "# {} of each {}", "import {}"),
    ("void {}(int {}) {{", "while ({} < {}) {{", "{}[i] += {}.{}();", "}}", "return {};", "// {} {}", "int {} = 0;"),
    ('<{} id="{}">', '<{} {}="12"/>', "<{0}>{1}</{0}>", "</{}>", '<{} {}="{}">'),
    ("Input: {}, {}", "for each {} in {} do", "if {} ≠ {} then", "{} ← {}({})", "end for", "end if", "return {}"),
    ("SELECT {}, {}", "FROM {} JOIN {}", "WHERE {} = '{}'", '{} <- read.csv("{}")', "> plot({}, {})", "$ {} --{} {}"),
)
MENUS = ("File", "Edit", "View", "Search", "Tools", "Browse", "Download", "Window", "Help")


def formulas(rng: Random) -> Image.Image:
    rows = pick(rng, [1, 1, 1, 2, 3, 4, 6])
    axes, font = canvas(20, 1.1 * rows, rows=rows), pick(rng, ["cm", "cm", "stix", "dejavuserif"])
    for row in range(rows):
        terms = [_term(rng, int(rng.integers(1, 4))) for _ in range(rng.integers(1, 2 + 6 // rows))]
        formula = f"${_term(rng, 1)} = {' + '.join(terms)}$"
        axes.text(0.02, row + 0.5, formula.replace(r"\frac", r"\dfrac", 1), size=17, va="center", math_fontfamily=font)
    return picture(axes)


def _term(rng: Random, depth: int) -> str:
    if not depth:
        return pick(rng, SYMBOLS) + pick(rng, ["", "", "_i", "_{ij}", "^2", "_0", "(t)", "(x, y)"])
    return pick(rng, FORMS).format(_term(rng, depth - 1), _term(rng, int(rng.integers(depth))))


def listing(rng: Random) -> Image.Image:
    rows, statements, depth = int(rng.integers(6, 30)), pick(rng, STATEMENTS), 0
    axes = canvas(6, 0.2 * rows, rows=rows)
    font, inks = (
        pick(rng, [MONOSPACE, MONOSPACE, *FONTS[1:]]),
        pick(rng, [["black"], ["black", "navy", "green", "brown"]]),
    )
    numbered = rng.random() < 0.4
    box(axes, 0, 0, 0.85, rows, pick(rng, ["none", "none", "#f2f2f2"]), pick(rng, ["none", "black"]))
    for row in range(rows):
        line = pick(rng, statements).format(*("_".join(rng.choice(WORDS, rng.integers(1, 3))) for _ in range(3)))
        text = f"{row + 1:2}: " * numbered + "    " * depth + line
        axes.text(0.01, row + 0.8, text[:58], size=10, family=font, color=pick(rng, inks), parse_math=False)
        depth = (
            min(4, depth + 1) if line.endswith((":", "{", '">', "do", "then")) else max(0, depth - int(rng.integers(2)))
        )
    return picture(axes)


def table(rng: Random) -> Image.Image:
    rows, columns = int(rng.integers(4, 22)), int(rng.integers(3, 8))
    axes = canvas(columns * rng.uniform(1, 1.3), 0.25 * rows)
    _cells(axes, rng, (0, 0, 1, 1), rows, columns, 9)
    return picture(axes)


def _cells(axes: Axes, rng: Random, place: tuple[float, ...], rows: int, columns: int, size: float) -> None:
    left, top, width, height = place
    xs, ys = left + np.linspace(0, width, columns + 1), top + np.linspace(0, height, rows + 1)
    font, style, shade = pick(rng, FONTS), pick(rng, ["rules", "grid", "stripes"]), (pick(rng, COLOURS[1::7]), 0.2)
    forms = [pick(rng, ["{:.0f}", "{:.2f}", "{:.1f} ± {:.1f}", "{:.0f} ({:.1f})", "0.0{:.0f}", ""]) for _ in xs]
    axes.hlines(ys if style == "grid" else ys[[0, 1, -1]], xs[0], xs[-1], "black", lw=0.7, clip_on=False)
    axes.vlines(xs if style == "grid" else [], ys[0], ys[-1], "black", lw=0.7, clip_on=False)
    for row, y in enumerate(ys[:-1]):
        box(axes, left, y, width, height / rows, shade if style == "stripes" and row % 2 == 0 else "none")
        for column, x in enumerate(xs[:-1]):
            cell = forms[column].format(*rng.uniform(0, 99, 2)) * bool(row and column) or pick(rng, WORDS).title()
            weight = "normal" if row else "bold"
            axes.text(x + 0.01, y + height / rows / 2, cell, size=size, family=font, weight=weight, va="center")


def screenshot(rng: Random) -> Image.Image:
    """A window or web page: a title bar, menus, a side bar, a form, and a table or plot."""
    axes, accent = canvas(7, rng.uniform(4, 6)), pick(rng, ["#1f4e9c", "#2b6a8f", "#444444", "#3c7a4a", "#8090b0"])
    box(axes, 0, 0, 1, 1, pick(rng, ["#ece9d8", "#f0f0f0", "#d4d0c8", "white", "#e8eef7"]), "grey")
    box(axes, 0, 0, 1, bar := rng.uniform(0.05, 0.12), accent)
    axes.text(0.02, bar / 2, f"{pick(rng, WORDS).title()}DB {pick(rng, WORDS)} viewer", c="white", size=10, va="center")
    axes.text(0.98, bar / 2, pick(rng, ["– □ ×", "Log in"]), c="white", ha="right", va="center")
    axes.text(0.02, bar + 0.04, "    ".join(MENUS[: rng.integers(4, 10)]), size=8)
    for icon in range(rng.integers(0, 16)):
        box(axes, 0.02 + 0.035 * icon, bar + 0.06, 0.022, 0.03, (pick(rng, COLOURS), 0.7), "grey")
    box(axes, 0.01, top := bar + 0.11, side := rng.uniform(0.14, 0.28), 0.98 - top, "white", "grey")
    bullet, ink = pick(rng, ["▸", "☐", "⊞", ""]), pick(rng, ["black", "blue"])
    for y in np.arange(top + 0.04, rng.uniform(0.6, 0.97), 0.04):
        axes.text(0.02 + 0.015 * rng.integers(2), y, f"{bullet} {pick(rng, WORDS).title()}", size=7, color=ink)
    left, button = side + 0.03, {"fc": "#dddddd", "ec": "grey", "boxstyle": "round"}
    for _ in range(rng.integers(1, 6)):
        axes.text(left, top + 0.035, f"{pick(rng, WORDS).title()}:", size=8)
        box(axes, left + 0.12, top, rng.uniform(0.15, 0.38), 0.045, "white", "grey")
        axes.text(0.88, top + 0.033, pick(rng, ["Submit", "Browse…", "OK", "Reset", ""]), size=7, bbox=button)
        top += 0.065
    box(axes, left, top, 0.96 - left, 0.97 - top, "white", "grey")
    box(axes, 0.965, top, 0.02, 0.97 - top, "#cccccc", "grey")
    if rng.random() < 0.6:
        _cells(axes, rng, (left, top, 0.96 - left, 0.97 - top), int((0.97 - top) / 0.04), 5, 6.5)
    else:
        axes.plot(np.linspace(left, 0.96, 80), top + (0.97 - top) * rng.beta(9, 4, 80), pick(rng, COLOURS), lw=0.8)
    return picture(axes)
