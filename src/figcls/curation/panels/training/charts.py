"""Drawn charts, blots and legends. A chart's look comes from a seed, so that a figure's charts can share it."""

import random
from itertools import accumulate, product

from PIL import Image, ImageDraw, ImageOps

from figcls.curation.panels.training.pen import Pen

COLOURS = ("#d62728", "#1f77b4", "#2ca02c", "#ff7f0e", "#9467bd", "#e6c700", "#17becf", "#f8766d", "#00bfc4", "#003")
GREYS = ("black", "white", "#555", "#999", "#ccc")


def chart(
    size: tuple[int, int], pen: Pen, look: int, rng: random.Random, y_axis: int = 2, x_axis: int = 2
) -> Image.Image:
    """An axis has no writing at 0, its numbers at 1, and its title too at 2."""
    style, image, line = random.Random(look), Image.new("RGB", size, "white"), pen.size * 1.25
    frame = style.choice(["corner", "corner", "corner", "box", "box", "grey", "ruled"])
    title, slanted, legend = style.choice(["", "", "word", "strip"]), style.random() < 0.2, style.random() < 0.25
    colours = style.sample(GREYS if style.random() < 0.35 else COLOURS, style.randint(1, 4))
    left, top = (1, 1.8 * line, 3 * line)[y_axis], line * (1.2 if title else 0.3)
    right = size[0] - 2 - 4.5 * line * (legend := legend and x_axis == y_axis == 2 and size[0] > 16 * line)
    bottom = size[1] - 2 - line * (x_axis * 1.15 + 1.2 * (slanted and x_axis > 0))
    if right - left < 12 or bottom - top < 12:
        left, top, right, bottom, x_axis, y_axis, title = 0, 0, size[0] - 1, size[1] - 1, 0, 0, ""
    draw, width = ImageDraw.Draw(image), style.choice([1, 1, 2])
    xs = [left + (right - left) * (i + 0.5) / n for n in [style.randint(2, 7)] for i in range(n)]
    ys = [bottom - (bottom - top) * i / n for n in [style.randint(2, 5)] for i in range(n + 1)]
    if frame == "grey":
        draw.rectangle((left, top, right, bottom), "#ebebeb")
    for y in ys if frame in ("grey", "ruled") else ():
        draw.line((left, y, right, y), "white" if frame == "grey" else "#ccc")
    style.choice([_bars, _bars, _bars, _stacks, _lines, _lines, _dots, _dots, _cloud, _trace, _trace, _heat, _tree])(
        draw, (left, top, right, bottom), xs, colours, rng
    )
    if frame in ("corner", "box"):
        draw.line(
            [(left, top), (left, bottom), (right, bottom), *[(right, top), (left, top)] * (frame == "box")], 0, width
        )
    if title == "strip":
        draw.rectangle((left, 0, right, top), style.choice(["#d9d9d9", "white"]), "black" if frame == "box" else None)
    if title:
        pen.write(image, pen.word(rng, right - left), (left + right) / 2, top / 2)
    step = rng.choice([1, 5, 20, 0.5])
    for number, y in enumerate(ys if y_axis and ys[0] - ys[1] > pen.size else ()):
        pen.write(image, f"{number * step:g}", left - 0.3 * line, y, "rm")
    for number, x in enumerate(xs if x_axis else ()):
        text = pen.word(rng, 3 * line) if slanted else str(number * 2)
        pen.write(image, text, x, bottom + 0.3 * line, "rt" if slanted else "mt", 45 * slanted)
    if y_axis == 2:
        pen.write(image, pen.word(style, bottom - top), 0, (top + bottom) / 2, "lm", 90)
    if x_axis == 2:
        pen.write(image, pen.word(style, right - left), (left + right) / 2, size[1], "mb")
    if legend:
        image.paste(key((round(4.3 * line), round(len(colours) * line)), pen, rng), (round(right + 4), round(top)))
    return image


Area = tuple[float, float, float, float]


def _bars(draw: ImageDraw.ImageDraw, area: Area, xs: list[float], colours: list[str], rng: random.Random) -> None:
    width = (area[2] - area[0]) / len(xs) * 0.75 / len(colours)
    for x, (number, colour) in product(xs, enumerate(colours)):
        x, y = x + (number - len(colours) / 2) * width, area[3] - rng.uniform(0.03, 0.85) * (area[3] - area[1])
        draw.rectangle((x, y, x + width, area[3]), colour, "black" if colour in GREYS else None)
        draw.line((x + width / 2, y, x + width / 2, y - 0.08 * (area[3] - area[1])), "black")


def _stacks(draw: ImageDraw.ImageDraw, area: Area, xs: list[float], colours: list[str], rng: random.Random) -> None:
    half = (xs[1] - xs[0]) * rng.uniform(0.3, 0.48)
    for x in xs:
        tops = [area[1], *sorted(rng.uniform(area[1], area[3]) for _ in colours)]
        for top, colour in zip(tops, ["#bcd", *colours], strict=True):
            draw.rectangle((x - half, top, x + half, area[3]), colour, "black" if colour in GREYS else None)


def _cloud(draw: ImageDraw.ImageDraw, area: Area, xs: list[float], colours: list[str], rng: random.Random) -> None:
    for colour in ["#ccc", "#ddd", *colours]:
        x, y = rng.uniform(area[0], area[2]), rng.uniform(area[1], area[3])
        draw.point(
            [(rng.triangular(area[0], area[2], x), rng.triangular(area[1], area[3], y)) for _ in range(300)], colour
        )


def _lines(draw: ImageDraw.ImageDraw, area: Area, xs: list[float], colours: list[str], rng: random.Random) -> None:
    for colour in colours:
        ys = sorted((rng.uniform(area[1], area[3]) for _ in xs), reverse=len(colours) % 2 == 0)
        draw.line(points := list(zip(xs, ys, strict=True)), colour.replace("white", "grey"), rng.choice([1, 2]))
        for point in points:
            draw.circle(point, 1.5, colour, "black")


def _dots(draw: ImageDraw.ImageDraw, area: Area, xs: list[float], colours: list[str], rng: random.Random) -> None:
    spread, count = rng.choice([0.1, 0.1, 0.5]) * (xs[1] - xs[0]), rng.choice([4, 12, 30])
    for number, x in enumerate(xs):
        middle, colour = rng.uniform(area[1], area[3]), colours[number % len(colours)].replace("white", "grey")
        for _ in range(count):
            draw.circle((x + rng.uniform(-spread, spread), rng.triangular(area[1], area[3], middle)), 1.3, colour)


def _trace(draw: ImageDraw.ImageDraw, area: Area, xs: list[float], colours: list[str], rng: random.Random) -> None:
    for colour in colours:
        power = rng.choice([0, 1, 12])
        heights = (
            [rng.random() ** power for _ in range(50)] if power else [*accumulate(rng.random() / 30 for _ in range(50))]
        )
        points = [
            (area[0] + (area[2] - area[0]) * i / 49, area[3] - 0.9 * min(height, 1) * (area[3] - area[1]))
            for i, height in enumerate(heights)
        ]
        draw.line(points, colour.replace("white", "grey"))


def _tree(draw: ImageDraw.ImageDraw, area: Area, xs: list[float], colours: list[str], rng: random.Random) -> None:
    left, top, right, bottom = area
    middle, fork = (top + bottom) / 2, left + (right - left) * rng.uniform(0.05, 0.6)
    if bottom - top < 16 or right - left < 40:
        draw.line((left, middle, max(left, right - 18), middle), "black")
        draw.line((max(left, right - 15), middle, right, middle), rng.choice(GREYS[2:]), 4)  # its name
        return
    cut = rng.uniform(top + 5, bottom - 5)
    draw.line([(left, middle), (fork, middle), (fork, (top + cut) / 2), (fork, (cut + bottom) / 2)], "black")
    for part in ((fork, top, right, cut), (fork, cut, right, bottom)):
        _tree(draw, part, xs, colours, rng)


def _heat(draw: ImageDraw.ImageDraw, area: Area, xs: list[float], colours: list[str], rng: random.Random) -> None:
    width, height = xs[1] - xs[0], (area[3] - area[1]) / 9
    for x, row in product(xs, range(9)):
        box = (x - width / 2, area[1] + row * height, x + width / 2, area[1] + (row + 1) * height)
        draw.rectangle(box, rng.choice([*colours, "#eee"]))


def key(size: tuple[int, int], pen: Pen, rng: random.Random) -> Image.Image:
    """A legend that fills `size`."""
    image = Image.new("RGB", size, "white")
    draw, line = ImageDraw.Draw(image), round(pen.size * 1.25)
    for y, x in product(range(1, max(2, size[1] - line + 2), line), range(2, max(3, size[0] - 4 * line), 6 * line)):
        draw.rectangle((x, y + rng.choice([2, line // 3]), x + line * 0.7, y + line * 0.7), rng.choice(COLOURS))
        pen.write(image, pen.word(rng, min(size[0] - x - line, 4.5 * line)), x + line, y + line / 2, "lm")
    if rng.random() < 0.3:
        draw.rectangle((0, 0, size[0] - 1, size[1] - 1), None, "black")
    return image


def blot(size: tuple[int, int], pen: Pen, rng: random.Random) -> Image.Image:
    """Strips with their names and the lanes' heads, which together are one panel."""
    image = Image.new("RGB", size, "white")
    draw, lanes, strips = ImageDraw.Draw(image), rng.randint(2, 8), rng.randint(2, max(2, min(8, size[1] // 22)))
    room, top, on_left = min(4 * pen.size, size[0] / 3), min(3 * pen.size, size[1] / 4), rng.random() < 0.6
    left, lane, pitch = room * on_left, (size[0] - 1 - room) / lanes, (size[1] - top) / strips
    fill, dark, edge = rng.uniform(0.55, 0.98), rng.random() < 0.2, rng.choice(["black", None])
    for number in range(lanes):
        pen.write(image, pen.word(rng, top * 1.3), left + (number + 0.5) * lane, top - 2, "mb", 45 * (lane < room))
    for y in (top + pitch * strip for strip in range(strips)):
        grey = rng.randint(0, 50) if dark else rng.randint(150, 240)
        draw.rectangle((left, y, left + lanes * lane, y + pitch * fill), (grey,) * 3, edge)
        middle, name = y + pitch * fill / 2, pen.word(rng, room)
        pen.write(image, name, room - 3 if on_left else size[0] - room + 3, middle, "rm" if on_left else "lm")
        for x in (left + lane * number for number in range(lanes)):
            half, tone = (
                min(pitch / 5, lane / 4) * rng.uniform(0.3, 1),
                rng.randint(grey, 255) if dark else rng.randint(0, grey),
            )
            draw.ellipse((x + 0.1 * lane, middle - half, x + 0.9 * lane, middle + half), (tone,) * 3)
    for number in rng.sample(range(1, lanes), rng.choice([0, 0, 1, min(2, lanes - 1)])):
        draw.line((left + number * lane, top, left + number * lane, size[1]), "white", rng.choice([1, 2, 5]))
    return image


def heat_map(size: tuple[int, int], pen: Pen, rng: random.Random) -> Image.Image:
    """Its blocks of columns or rows are one panel, with the names and the colour bar."""
    image, right = Image.new("RGB", size, "white"), min(4 * pen.size, size[0] // 4)
    width, height = size[0] - right, size[1] - min(2 * pen.size, size[1] // 4)
    cells = rng.randint(4, 60), rng.randint(6, 60)
    values = Image.frombytes("L", cells, rng.randbytes(cells[0] * cells[1]))
    low, high = rng.sample(COLOURS, 2)
    coloured = ImageOps.colorize(values, low, high, rng.choice(["black", "white", "#ffc"]))
    image.paste(coloured.resize((width, height), Image.Resampling.NEAREST), (0, 0))
    draw, gap = ImageDraw.Draw(image), rng.choice([1, 2, 3])
    for x in rng.sample(range(width), rng.choice([0, 1, 2, 4])):
        draw.line((x, 0, x, height), "white", gap)
    for y in rng.sample(range(height), rng.choice([0, 0, 1, 3])):
        draw.line((0, y, width, y), "white", gap)
    for y in range(0, height - pen.size, pen.size + 1):
        pen.write(image, pen.word(rng, right), width + 2, y, "lt")
    for x in range(0, width - pen.size, 2 * pen.size):
        pen.write(image, pen.word(rng, 3 * pen.size), x, height + 2, "lt", 45)
    return image
