"""Compose a figure out of real pictures and drawn charts, as authors lay them out, and note its panels and letters."""

import random
from dataclasses import replace
from itertools import count
from math import log
from string import ascii_lowercase

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from figcls.curation.panels.boxes import Box, ink_box, moved
from figcls.curation.panels.edges import PAPER
from figcls.curation.panels.training import charts, layouts
from figcls.curation.panels.training.pen import Pen, any_family, font_file
from figcls.curation.panels.training.sources import Example, Sources
from figcls.runtime.boxes import union

MIXED = {"chart": 20, "cut": 12, "drawn": 8, "diagram": 13, "model": 5, "gel": 6, "blot": 4, "photo": 6}
MIXED |= {"heat map": 2, "molecule": 2, "scheme": 1, "rare": 3}
MIXED |= {"tiles": 13, "facets": 11, "grid": 6, "row": 10}
"""What a lettered part may hold, with how often. The last four are several panels under one letter."""
ALIKE = {"photo": 30, "chart": 22, "drawn": 14, "cut": 10, "model": 8, "diagram": 8, "gel": 4, "molecule": 1}
ALONE = {"diagram": 45, "chart": 25, "photo": 8, "model": 5, "gel": 14, "blot": 9, "drawn": 3, "cut": 3}
ALONE |= {"heat map": 2, "molecule": 12, "scheme": 9, "rare": 12}


class Composer:
    """One figure, whose longer side is `side` pixels. With `any_letters`, its letters come in no order."""

    def __init__(self, sources: Sources, rng: random.Random, side: int, any_letters: bool = False) -> None:
        self.sources, self.rng, self.side = sources, rng, side
        self.boxes: list[Box] = []
        self.letters: list[tuple[str, Box, Box]] = []
        """Each with its own box, and the box that includes its brackets."""
        family, self.look = any_family(rng), rng.getrandbits(32)
        self.pen = Pen(font_file(family, rng.random() < 0.25), max(6, round(side * rng.uniform(0.011, 0.024))))
        self.marker = Pen(font_file(family, rng.random() < 0.7), round(side * 0.013 * 3.8 ** rng.betavariate(2, 2)))
        self.form, self.capitals = (
            rng.choice(["{}"] * 14 + ["({})"] * 7 + ["{})", "{})", "{}.", "{}1", "({}2)"]),
            rng.random() < 0.55,
        )
        self.place = rng.choice(["corner"] * 5 + ["above"] * 3 + ["beside"] * 2 + ["inside", "below", "below", "", ""])
        self.inset = rng.choice(["lt"] * 6 + ["lb", "lb", "rt", "rb"]), rng.uniform(0.1, 0.6), rng.random() < 0.15
        self.names = (
            rng.choice(ascii_lowercase[: rng.choice([8, 16, 26])]) if any_letters else ascii_lowercase[n % 26]
            for n in count()
        )
        self.theme: dict[str, list[Example]] = {}
        self.alike = rng.random() < 0.6

    def compose(self) -> Example:
        rng, choice = self.rng, self.rng.random()
        if choice < 0.17:
            self._single()
        elif choice < 0.43:
            self._grid()
        elif choice < 0.53:
            self._start(rng.uniform(0.4, 1.3))
            self.place = self.place if rng.random() < 0.2 else ""
            self._part((0, 0, *self.image.size), self._any({"tiles": 4, "facets": 5, "grid": 2, "row": 2}))
        else:
            self._start(aspect := rng.uniform(0.35, 1.4))
            self.place = self.place or "corner"
            parts = rng.randint(2, 4 if aspect < 0.6 else rng.choice([4, 6, 9]))
            for cell in layouts.uneven((0, 0, *self.image.size), parts, self.side * rng.uniform(0.005, 0.04), rng):
                self._part(cell, self._any(MIXED))
        return Example(self.image, self.boxes)

    def _any(self, weights: dict[str, int]) -> str:
        return self.rng.choices(list(weights), list(weights.values()))[0]

    def _start(self, aspect: float, colour: str = "white") -> None:
        size = (self.side, self.side * aspect) if aspect < 1 else (self.side / aspect, self.side)
        self.image = Image.new("RGB", (round(size[0]), round(size[1])), colour)

    def _single(self) -> None:
        kind = self._any(ALONE)
        picture = self.rng.choice(self.sources.pictures.get(kind, self.sources.pictures["chart"]))
        self._start(min(3, max(0.2, picture.image.height / picture.image.width)))
        self.theme[kind], self.pen = [picture], replace(self.pen, size=self.pen.size * 3 // 2)
        self._fill((0, 0, *self.image.size), kind)

    def _grid(self) -> None:
        rng, kind = self.rng, self._any(ALIKE)
        [(rows, columns)] = rng.choices(list(layouts.GRIDS), list(layouts.GRIDS.values()))
        shape = rng.uniform(0.65, 1.25) if kind == "photo" else rng.uniform(0.3 if columns == 1 else 0.55, 1.1)
        dark = kind == "photo" and rng.random() < 0.12
        self._start(min(2.5, max(0.18, shape * rows / columns)), "black" if dark else "white")
        gaps = self.side * rng.uniform(0, 0.05), self.side * rng.uniform(0, 0.04)
        if kind == "photo":
            gaps = (self._hairline(),) * 2
            self.place = "inside" if dark or rng.random() < 0.6 else self.place
        legend = (
            0 if kind not in ("chart", "drawn") or rng.random() < 0.75 else round(self.pen.size * rng.choice([1.7, 3]))
        )
        top = legend * (rng.random() < 0.3)
        cells = layouts.grid((0, top, self.image.width, self.image.height - legend + top), rows, columns, gaps)
        if legend:
            key = charts.key((round(self.image.width * rng.uniform(0.3, 0.8)), legend - 3), self.pen, rng)
            self.image.paste(key, ((self.image.width - key.width) // 2, 0 if top else self.image.height - key.height))
        if min(rows, columns) > 1 and rng.random() < 0.25:
            x0, y0, x1, y1 = cells.pop()
            if rng.random() < 0.5:
                shift = (x1 - x0) // 2
                cells[1 - columns :] = [(a + shift, b, c + shift, d) for a, b, c, d in cells[1 - columns :]]
            elif kind != "photo":
                self.image.paste(charts.key(((x1 - x0) // 2, (y1 - y0) // 2), self.pen, rng), (x0 + 9, y0 + 9))
        elif kind == "photo" and rows == 1 and rng.random() < 0.5:
            across = layouts.spans(0, self.image.width, [rng.uniform(0.6, 1.4) for _ in cells], gaps[0])
            cells = [(x0, 0, x1, self.image.height) for x0, x1 in across]
        framed = kind != "photo" and rng.random() < 0.12
        for cell in cells:
            self._part((cell[0] + 4, cell[1] + 4, cell[2] - 4, cell[3] - 4) if framed else cell, kind, even=True)
            if framed:
                ImageDraw.Draw(self.image).rectangle(cell, None, "#444")
                self.boxes[-1] = cell

    def _hairline(self) -> float:
        return self.side * self.rng.choice([0, 0.002, 0.003, 0.005, 0.005, 0.008, 0.012, 0.025])

    def _part(self, cell: Box, kind: str, even: bool = False) -> None:
        """Fill a cell and give it the next letter. The box of a lone panel takes the letter in."""
        rng, (x0, y0, x1, y1), first = self.rng, cell, len(self.boxes)
        name = next(self.names)
        name = name.upper() if self.capitals else name
        text, place, room = self.form.format(name), self.place, round(self.marker.size * 1.15)
        if place == "corner" and kind in ("photo", "tiles"):
            place = rng.choice(["above", "beside", "inside"])
        if min(x1 - x0, y1 - y0) < 3 * room:
            place = place and "inside"
        left = self.marker.measure(text)[0] + room // 3 if place == "beside" else room // 2 * (place == "corner")
        top = room if place == "above" else room // 2 * (place == "corner")
        self._fill((x0 + left, y0 + top, x1, y1 - round(1.2 * room) * (place == "below")), kind, even)
        if not place:
            return
        own, pen, anchor = union(self.boxes[first:]), self.marker, "lt"
        if place == "below":
            x, y, anchor = (own[0] + own[2]) / 2, own[3] + 0.3 * room, "mt"
        elif place == "inside":
            (anchor, margin, boxed), own = self.inset, self.boxes[first]
            x = own[0] + margin * room if anchor[0] == "l" else own[2] - margin * room
            y = own[1] + margin * room if anchor[1] == "t" else own[3] - margin * room
            behind = pen.write(Image.new("L", (1, 1)), text, x, y, anchor)
            if boxed:
                self.image.paste("white", (behind[0] - 3, behind[1] - 3, behind[2] + 3, behind[3] + 3))
            if np.asarray(self.image.crop(behind).convert("L")).mean() < 125:
                pen = replace(pen, colour=rng.choice(["white"] * 9 + ["yellow"]))
        else:
            x, y = (x0, y0) if even or rng.random() < 0.5 else (own[0] - left, own[1] - top)
            width, height = pen.measure(text)
            self.image.paste("white", (x, y, x + width + 2, y + height + 2))
        written = pen.write(self.image, text, x, y, anchor)
        self.letters.append((name, pen.locate(name, text, written), written))
        if place == "above" and rng.random() < 0.15:
            title = replace(pen, size=max(6, pen.size * 3 // 4))
            title.write(self.image, title.word(rng, x1 - x - 2 * room), written[2] + room / 2, written[3], "lb")
        if len(self.boxes) == first + 1:
            self.boxes[first] = union([self.boxes[first], written])

    def _fill(self, cell: Box, kind: str, even: bool = False) -> None:
        rng, size = self.rng, (max(8, cell[2] - cell[0]), max(8, cell[3] - cell[1]))
        kind = "row" if kind == "grid" and kind not in self.sources.pictures else kind
        if kind in ("tiles", "facets", "row"):
            self._several(cell, kind)
        elif kind == "drawn":
            self._paste(charts.chart(size, self.pen, self.look if even else rng.getrandbits(32), rng), cell)
        elif kind == "blot":
            self._paste(charts.blot(size, self.pen, rng), cell)
        elif kind == "heat map":
            self._paste(charts.heat_map(size, self.pen, rng), cell)
        elif kind == "scheme":
            self._scheme(cell)
        elif kind == "photo":
            self.image.paste(self._photo(size), cell[:2])
            self.boxes.append(cell)
        else:
            picture = self._picture(kind, size)
            if kind in ("diagram", "gel", "model", "molecule", "rare") and rng.random() < 0.5:
                picture = self._part_of(picture)
            scales = size[0] / picture.image.width, size[1] / picture.image.height
            shrink = 1 if even else rng.uniform(0.85, 1)
            across, down = (min(scale, 1.3 * min(scales)) * shrink for scale in scales)
            image = picture.image.resize(
                (max(4, int(picture.image.width * across)), max(4, int(picture.image.height * down))),
                Image.Resampling.BILINEAR,
            )
            x = cell[0] + round((size[0] - image.width) * rng.choice([0, 0.5]))
            y = cell[1] + round((size[1] - image.height) * rng.choice([0, 0.5]))
            self.image.paste(image, (x, y))
            self.boxes += [
                (x + int(a * across), y + int(b * down), x + int(c * across), y + int(d * down))
                for a, b, c, d in picture.boxes
            ]

    def _scheme(self, cell: Box) -> None:
        """Molecules without letters are one panel, however many."""
        first, most = len(self.boxes), max(1, round(5 * (cell[2] - cell[0]) / self.side))
        columns = self.rng.randint(1, most)
        rows = max(1, round(columns * (cell[3] - cell[1]) / (cell[2] - cell[0])))
        for own in layouts.grid(cell, min(rows, 6), columns, (self.pen.size, self.pen.size)):
            self._fill(own, "molecule")
        self.boxes[first:] = [union(self.boxes[first:])]

    def _paste(self, drawing: Image.Image, cell: Box) -> None:
        self.image.paste(drawing, cell[:2])
        self.boxes.append(moved(ink_box(np.asarray(drawing.convert("L")) < PAPER + 5), *cell[:2]))

    def _picture(self, kind: str, size: tuple[int, int]) -> Example:
        """One of about that shape. In most figures, those of a kind come from one article, and so look alike."""

        def misfit(picture: Example) -> float:
            return abs(log(picture.image.width / picture.image.height * size[1] / size[0]))

        pool = self.theme.get(kind, self.sources.pictures[kind])
        picture = min(self.rng.choices(pool, k=3 if kind in self.theme else 8), key=misfit)
        if self.alike and kind not in self.theme:
            self.theme[kind] = [other for other in pool if other.article == picture.article]
        elif misfit(picture) > 0.6 and self.boxes:
            picture = min(self.rng.choices(self.sources.pictures[kind], k=12), key=misfit)
        return picture

    def _part_of(self, picture: Example) -> Example:
        """There are few pictures of some kinds, and the network would learn them by heart."""
        x0, y0, x1, y1 = (round(self.rng.uniform(0, 0.17) * side) for side in picture.image.size * 2)
        image = picture.image.crop((x0, y0, picture.image.width - x1, picture.image.height - y1))
        image = image.crop(ink_box(np.asarray(image.convert("L")) < PAPER))
        for turn in (ImageOps.mirror, ImageOps.flip):
            image = turn(image) if self.rng.random() < 0.35 else image
        return Example(image, [(0, 0, *image.size)])

    def _photo(self, size: tuple[int, int]) -> Image.Image:
        rng, image = self.rng, self._picture("photo", size).image
        x0, y0, x1, y1 = (rng.uniform(0, 0.15) * side for side in image.size * 2)
        image = image.resize(size, Image.Resampling.BILINEAR, (x0, y0, image.width - x1, image.height - y1))
        if rng.random() < 0.08 and min(size) > 30:
            inset = ImageOps.expand(ImageOps.scale(ImageOps.crop(image, min(size) // 3), 0.8), 1, "white")
            inset.thumbnail((size[0] // 2, size[1] // 2))
            image.paste(inset, (rng.choice([0, size[0] - inset.width]), rng.choice([0, size[1] - inset.height])))
        return ImageOps.mirror(image) if rng.random() < 0.3 else image

    def _several(self, cell: Box, kind: str) -> None:
        """Micrographs under their heads, charts that share axes, or a row of pictures."""
        rng, (x0, y0, x1, y1), line = self.rng, cell, round(self.pen.size * 1.4)
        heads, sides = (kind != "row" and min(x1 - x0, y1 - y0) > 5 * line and rng.random() < p for p in (0.55, 0.4))
        shared = kind == "facets" and sides
        if kind == "facets" and x1 - x0 > 20 * line and y1 - y0 > 4 * line and rng.random() < 0.3:
            key = charts.key((5 * line, rng.randint(2 * line, min(y1 - y0, 7 * line))), self.pen, rng)
            self.image.paste(key, (x1 - key.width, rng.randint(y0, y1 - key.height)))
            x1 -= key.width + line // 2
        if kind == "tiles" and not heads and rng.random() < 0.15:
            self.image.paste("black", (x0 + line * sides, y0, x1, y1))
        inner = (x0 + line * sides, y0 + line * (heads and kind == "tiles"), x1, y1 - line * shared)
        width, height = inner[2] - inner[0], inner[3] - inner[1]
        wanted: float = rng.choice([2, 2, 3] if kind == "row" else [2, 3, 4, 4, 6, 6, 8, 12, 16])
        wanted = min(wanted, width * height / (self.side * (0.075 if kind == "tiles" else 0.13)) ** 2)
        tile = (width * height / max(wanted, 2)) ** 0.5
        rows, columns = max(1, round(height / tile * rng.uniform(0.8, 1.25))), max(1, round(width / tile))
        rows, columns = (rows, columns) if rows * columns > 1 else (1, 2) if width > height else (2, 1)
        gap = self._hairline() if kind == "tiles" else self.side * rng.choice([0, 0.01, 0.02, 0.03]) * rng.random()
        cells = layouts.grid(inner, rows, columns, (gap, gap))
        look, axes = rng.getrandbits(32), rng.choice([0, 0, 1, 1, 2])
        kinds = rng.choice(
            [
                ["chart"],
                ["chart"],
                ["model"],
                ["cut"],
                ["gel", "chart"],
                ["photo", "chart"],
                ["blot", "drawn"],
                ["model", "drawn"],
                ["drawn"],
            ]
        )
        self.theme.pop("photo", None)
        self.alike |= rng.random() < 0.8
        for number, own in enumerate(cells):
            row, column = divmod(number, columns)
            if kind == "facets":
                y_axis, x_axis = (max(axes, 2 - shared) if edge else axes for edge in (column == 0, row == rows - 1))
                self._paste(charts.chart((own[2] - own[0], own[3] - own[1]), self.pen, look, rng, y_axis, x_axis), own)
            else:
                self._fill(own, "photo" if kind == "tiles" else kinds[number % len(kinds)], even=True)
            if kind == "tiles" and heads and row == 0:
                self.pen.write(self.image, self.pen.word(rng, own[2] - own[0]), (own[0] + own[2]) / 2, y0, "mt")
            if kind == "tiles" and sides and column == 0:
                self.pen.write(self.image, self.pen.word(rng, own[3] - own[1]), x0, (own[1] + own[3]) / 2, "lm", 90)
            if kind == "tiles" and not heads and look % 2:
                light = replace(self.pen, colour="white")
                light.write(self.image, light.word(rng, own[2] - own[0]), own[0] + 3, own[3] - 3, "lb")
        if shared:
            self.pen.write(self.image, self.pen.word(rng, height), x0, (y0 + y1) / 2, "lm", 90)
            self.pen.write(self.image, self.pen.word(rng, width), (x0 + x1) / 2, y1, "mb")
