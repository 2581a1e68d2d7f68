"""Two kinds that the real panels show too narrowly: plain flowcharts, and single grey channels of fluorescence."""

import numpy as np
from matplotlib.text import Text
from PIL import Image
from scipy.ndimage import gaussian_filter

from figcls.data.drawn.canvas import COLOURS, FONTS, Random, canvas, pick, picture
from figcls.data.drawn.text import WORDS


def flowchart(rng: Random) -> Image.Image:
    """Layers of boxes, ovals or circles, down or across, each with an arrow from the layer before."""
    sizes, across = rng.integers(1, 5, rng.integers(3, 7)), rng.random() < 0.35
    axes = canvas(1.5 * (len(sizes) if across else sizes.max() + 0.5), 0.85 * (sizes.max() if across else len(sizes)))
    fills = pick(rng, [["white"], ["white"], ["white", "lightgrey"], [f"{colour}4d" for colour in COLOURS[:3]]])
    shapes, font = (
        pick(rng, [["square"], ["square", "round"], ["square", "ellipse"], ["ellipse"], ["circle"]]),
        pick(rng, FONTS),
    )
    words, bend = int(rng.integers(1, 4)), pick(rng, [0, 0, 0.25])
    before: list[Text] = []
    for layer, size in enumerate(sizes):
        nodes = []
        for place in range(size):
            x, y = np.array([(place + 0.5) / size, (layer + 0.5) / len(sizes)])[:: -1 if across else 1]
            name = "\n".join(rng.choice(WORDS, rng.integers(1, words + 1))).capitalize()
            name = f"$q_{layer}$" if shapes == ["circle"] else name
            outline = {"boxstyle": f"{pick(rng, shapes)},pad=0.45", "fc": pick(rng, fills), "lw": 0.9}
            nodes.append(axes.text(x, y, name, ha="center", va="center", size=9, family=font, bbox=outline))
            for source in dict.fromkeys(pick(rng, before) for _ in range(rng.integers(1, 3))) if before else ():
                ends = {"patchA": source.get_bbox_patch(), "patchB": nodes[-1].get_bbox_patch()}
                arrow = {"arrowstyle": "-|>", "color": "black", "lw": 0.8, "connectionstyle": f"arc3,rad={bend}"}
                axes.annotate("", (x, y), source.get_position(), arrowprops=arrow | ends)
        before = nodes
    return picture(axes)


def fluorescence(rng: Random, side: int = 320) -> Image.Image:
    """A field of nuclei, cytoplasm or specks that glow on black."""

    def grain(scale: float) -> np.ndarray:
        noise = gaussian_filter(rng.normal(size=(side, side)), scale)
        return noise / noise.std()

    radius, (y, x) = rng.uniform(2.5, 12), np.mgrid[:side, :side]
    x, y, nuclei = x + radius / 6 * grain(radius), y + radius / 6 * grain(radius), np.zeros((side, side))
    for cx, cy in rng.uniform(0, side, (int(rng.uniform(0.01, 0.1) * (side / radius) ** 2), 2)):
        nuclei = np.maximum(nuclei, rng.uniform(0.4, 1) * (np.hypot(x - cx, y - cy) < radius * rng.uniform(0.7, 1.2)))
    halo = gaussian_filter(nuclei, radius * rng.uniform(0.6, 1.4, 2))
    cells = np.sqrt(halo) * (0.5 + 0.5 * (halo > 0.3 * halo.mean())) * np.exp(0.06 * grain(1) + 0.2 * grain(radius))
    parts = nuclei * (1 + 0.12 * grain(1)), 2 * cells, 4 * cells * (grain(1) > 1.8)
    stains = pick(rng, [(1, 0, 0), (1, 0.5, 0), (-0.5, 1, 0), (0.3, 1, 0), (0, 1, 0.2), (0, 0.4, 1)])
    light = gaussian_filter(np.tensordot(stains, parts, 1), 0.8)
    grey = rng.uniform(0, 45) + rng.uniform(90, 260) * light / light.max() + rng.normal(0, 2, light.shape)
    return Image.fromarray(grey.clip(0, 255).astype(np.uint8)).convert("RGB")
