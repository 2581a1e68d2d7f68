"""Writing on composed figures. Pillow does it, as Matplotlib would take longer than the network's step."""

import random
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont

from figcls.curation.panels.boxes import Box
from figcls.errors import FigclsError

FAMILIES = {"Liberation Sans": 8, "Nimbus Sans": 4, "Liberation Serif": 3, "Carlito": 2, "Open Sans": 2}
"""Look-alikes of Arial, Helvetica, Times, Calibri and Myriad, with how often each is used."""
FAMILIES |= {"DejaVu Sans": 1, "DejaVu Serif": 1, "STIXGeneral": 1}
SERIF = "Liberation Serif"
WORDS = (
    *("Control", "WT", "KO", "Mock", "DAPI", "GFP", "Merge", "Vehicle", "Treated", "Sham", "siRNA", "Liver", "Day 7"),
    *("24 h", "0 min", "10 µM", "p53", "Actin", "GAPDH", "n = 12", "Time (h)", "Survival (%)", "Fold change", "Male"),
    *("Relative expression", "Intensity (a.u.)", "Concentration (ng/ml)", "Number of cells", "Group 2", "IL-6", "HeLa"),
)


@cache
def font_file(family: str, bold: bool) -> str:
    try:
        wanted = font_manager.FontProperties(family=[family], weight="bold" if bold else "normal")
        return str(font_manager.findfont(wanted, fallback_to_default=False))
    except ValueError:
        packages = "fonts-liberation, fonts-urw-base35, fonts-crosextra-carlito and fonts-open-sans"
        raise FigclsError(f"The font {family} is not installed. In Debian, training needs {packages}.") from None


@cache
def _font(file: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, size, layout_engine=ImageFont.Layout.BASIC)


@lru_cache(maxsize=100_000)
def _mask(text: str, file: str, size: int, angle: int) -> Image.Image:
    font = _font(file, size)
    left, top, right, bottom = map(int, font.getbbox(text))
    mask = Image.new("L", (right - left, bottom - top))
    ImageDraw.Draw(mask).text((-left, -top), text, 255, font)
    return mask.rotate(angle, Image.Resampling.BILINEAR, expand=True)


@dataclass(frozen=True)
class Pen:
    file: str
    size: int
    colour: Any = "black"

    def measure(self, text: str, angle: int = 0) -> tuple[int, int]:
        return _mask(text, self.file, self.size, angle).size

    def write(self, image: Image.Image, text: str, x: float, y: float, anchor: str = "mm", angle: int = 0) -> Box:
        """`anchor` says which point of the text lies at x and y: l, m or r, and then t, m or b."""
        mask = _mask(text, self.file, self.size, angle)
        x, y = round(x - mask.width * "lmr".index(anchor[0]) / 2), round(y - mask.height * "tmb".index(anchor[1]) / 2)
        image.paste(self.colour, box := (x, y, x + mask.width, y + mask.height), mask)
        return box

    def locate(self, letter: str, text: str, written: Box) -> Box:
        """Where a letter of a written text lies."""
        font = _font(self.file, self.size)
        x = written[0] - font.getbbox(text)[0] + font.getlength(text[: text.index(letter)])
        y, (left, top, right, bottom) = written[1] - font.getbbox(text)[1], font.getbbox(letter)
        return round(x + left), round(y + top), round(x + right), round(y + bottom)

    def word(self, rng: random.Random, room: float) -> str:
        """One that is no wider than `room`, if there is one."""
        return next((word for word in rng.sample(WORDS, 6) if self.measure(word)[0] <= room), "WT")


def any_family(rng: random.Random) -> str:
    return rng.choices(list(FAMILIES), list(FAMILIES.values()))[0]
