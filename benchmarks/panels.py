"""Score the panel splitter by the ImageCLEF separation rule: composed compounds, single figures and real articles."""

import argparse
import io
import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from harness import data_folder, record
from PIL import Image, ImageDraw, ImageFont, ImageOps

from figcls.curation.panels import split_panels

Box = tuple[int, int, int, int]

LINE_ART = {"DSEC", "GCHE", "GFIG", "GFLO", "GMAT", "GSYS", "GTAB"}
GUTTERS = {  # colour and widths in pixels
    "wide white": (255, (10, 16, 24)),
    "narrow white": (255, (2, 3, 5)),
    "dark": (0, (2, 4, 8, 14)),
    "grey": (90, (3, 6, 10)),
    "touching": (255, (0,)),
}
SHARES = [3, 3, 3, 0.5, 1]


def separation_score(found: list[Box], true: list[Box]) -> float:
    """A true panel counts when two thirds of a found box lie inside it. Divide by the larger number of boxes."""

    def inside(box: Box, panel: Box) -> float:
        width = min(box[2], panel[2]) - max(box[0], panel[0])
        height = min(box[3], panel[3]) - max(box[1], panel[1])
        return max(width, 0) * max(height, 0) / ((box[2] - box[0]) * (box[3] - box[1]))

    unused = list(found)
    for panel in true:
        best = max(unused, key=lambda box: inside(box, panel), default=None)
        if best and inside(best, panel) >= 2 / 3:
            unused.remove(best)
    return (len(found) - len(unused)) / max(len(found), len(true))


def layout(rng: random.Random, gap: int, margin: int) -> tuple[tuple[int, int], list[Box]]:
    """The size and cells of an uneven grid: one to three rows (or columns), each with its own cells and depth."""
    counts = [1]
    while sum(counts) < 2:
        usual = rng.randint(1, 3)
        counts = [max(1, usual + rng.choice([-1, 0, 0, 1])) for _ in range(rng.randint(1, 3))]
    length = max(counts) * rng.randint(200, 300)
    cells, y = [], margin
    for count in counts:
        weights = [rng.uniform(0.75, 1.3) for _ in range(count)]
        depth = round(min(length / count, 380) * rng.uniform(0.75, 1.15))
        ends = [margin + round((length + gap) * sum(weights[:i]) / sum(weights)) for i in range(count + 1)]
        cells += [(ends[i], y, ends[i + 1] - gap, y + depth) for i in range(count)]
        y += depth + gap
    size = (length + 2 * margin, y - gap + margin)
    return (size, cells) if rng.random() < 0.7 else (size[::-1], [(b, a, d, c) for a, b, c, d in cells])


def compose(files: list[Path], seed: int) -> tuple[str, Image.Image, list[Box]]:
    """One compound figure, saved as a JPEG, with its kind of gutter and its true boxes."""
    rng = random.Random(seed)
    [kind] = rng.choices(list(GUTTERS), SHARES)
    colour, widths = GUTTERS[kind]
    size, cells = layout(rng, rng.choice(widths), rng.choice([0, 4, 12]))
    if kind == "touching":
        files = [file for file in files if file.parent.name not in LINE_ART]
    if rng.random() < 0.35:
        theme = rng.choice(files).parent
        files = [file for file in files if file.parent == theme]
    letters = rng.choice(["inside", "inside", "above", None] if kind != "touching" else ["inside", None])
    fill = kind == "touching" or rng.random() < 0.7
    figure = Image.new("RGB", size, (colour,) * 3)
    boxes = []
    for index, (x0, y0, x1, y1) in enumerate(cells):
        file = rng.choice(files)
        panel = Image.open(file).convert("RGB")
        top = y0 + 22 * (letters == "above")
        room = (x1 - x0, y1 - top)
        if not fill:
            panel = ImageOps.contain(panel, room)
        elif file.parent.name in LINE_ART:
            panel = ImageOps.pad(panel, room, color="white")
        else:
            panel = ImageOps.fit(panel, room)
        x, y = x0 + (room[0] - panel.width) // 2, top + (room[1] - panel.height) // 2
        figure.paste(panel, (x, y))
        y_letter = y - (top - y0)
        if letters:
            ink = "black" if figure.getpixel((x + 8, y_letter + 8))[1] > 128 else "white"
            font = ImageFont.load_default(18)
            ImageDraw.Draw(figure).text((x + 4, y_letter), chr(ord("A") + index), ink, font)
        boxes.append((x, y_letter, x + panel.width, y + panel.height))
    saved = io.BytesIO()
    figure.save(saved, "JPEG", quality=rng.choice([75, 85, 95]))
    return kind, Image.open(saved), boxes


def real_figures() -> Iterator[tuple[str, Image.Image, list[Box]]]:
    for line in Path(__file__).with_name("panel_boxes.txt").read_text().splitlines():
        if not line.startswith("#"):
            name, *marks = line.split()
            image = Image.open(data_folder() / "articles" / name).convert("RGB")
            sides = image.size * 2
            yield (
                name,
                image,
                [tuple(int(n) * s // 100 for n, s in zip(m.split(","), sides, strict=True)) for m in marks],
            )


def main(split: str = "test", compounds: int = 400) -> None:
    files = sorted((data_folder() / "modalities" / split).glob("*/*.jpg"))
    scores = defaultdict(list)
    for seed in range(compounds):
        kind, figure, boxes = compose(files, seed)
        score = separation_score(split_panels(figure), boxes)
        scores["compounds"].append(score)
        scores[kind].append(score)
    scores["singles whole"] = [len(split_panels(Image.open(file))) == 1 for file in files]
    # The samples are so small that their line art is never cut. Enlarged, they meet every rule.
    enlarged = (ImageOps.scale(Image.open(file), 2.5) for file in files)
    scores["enlarged singles whole"] = [len(split_panels(image)) == 1 for image in enlarged]
    for _, figure, boxes in real_figures():
        score = separation_score(split_panels(figure), boxes)
        scores["real figures"].append(score)
        scores["real compounds" if len(boxes) > 1 else "real singles"].append(score)
    record(f"panels, {split}", **{f"{name} % of {len(s)}": 100.0 * mean(s) for name, s in scores.items()})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["train", "test"], default="test", help="tune on train; test only reports")
    parser.add_argument("--compounds", type=int, default=400)
    main(**vars(parser.parse_args()))
