"""The pictures and texts of the output folder. Each is named by its content, so it never changes."""

import json
import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from figcls.curation.extract.articles import Item
from figcls.data.images import formats
from figcls.data.images.memory import decoding
from figcls.data.images.reader import open_image, open_plain
from figcls.errors import ImageError
from figcls.runtime.files import PARTIAL, atomic_file
from figcls.runtime.hashing import hash_bytes, hash_json

FOLDERS = ("images", "panels", "text")
BOX = ("x0", "y0", "x1", "y1")
_SUFFIXES = {"DICOM": "dcm", "JPEG": "jpg", "JPEG2000": "jp2", "TIFF": "tif"}
_WRITING = [threading.Lock() for _ in range(64)]
"""The figures of an article share its text, and on Windows two threads cannot replace one file at once."""


@dataclass(frozen=True)
class Store:
    """New folders are filled inside `work`, where no other command looks, until `publish` moves them into `out`."""

    out: Path
    work: Path
    panels: bool

    def path(self, name: str) -> Path:
        published = name.startswith(FOLDERS) and (self.out / name.partition("/")[0]).exists()
        return (self.out if published else self.work) / name

    def publish(self) -> None:
        for folder in FOLDERS:
            if (self.work / folder).exists():
                (self.work / folder).rename(self.out / folder)

    def sweep(self) -> None:
        """Remove the half-written files of a run that was killed."""
        for folder in map(self.path, FOLDERS):
            for path in folder.glob(PARTIAL):
                path.unlink()

    def rows(self, item: Item) -> list[dict[str, str]]:
        """Store an item's files, unless they are there already, and give its rows: one, or one for each panel."""
        row = dict(item.row)
        if item.fulltext:
            row["fulltext_file"] = self._write(*text_file(item.fulltext))
        if item.data is not None:
            try:
                return self._picture(row, item.data)
            except ImageError as error:
                row["error"] = str(error)
        return [row | {"id": "error-" + hash_json([row.get(key) for key in ("article", "figure_id", "error")], 20)}]

    def _picture(self, row: dict[str, str], data: bytes) -> list[dict[str, str]]:
        name = f"fig-{hash_bytes(data, 20)}"
        kind = formats.identify(data[: formats.HEAD]) or ""
        whole = f"images/{name}.{_SUFFIXES.get(kind, kind.lower())}"
        boxes = self._split(name, row["source"], data) if self.panels else []
        if not self.panels and not self.path(whole).exists():
            open_plain(row["source"], at_least=1, data=data)
        self._write(whole, data)
        # The article is part of the id because two articles may print the same picture.
        figure = f"{name}-{hash_bytes(row['group'], 6)}" if "group" in row else name
        row = {"id": figure, "image": whole, "group": name} | row
        rows = [row | {"parent": whole} | dict(zip(BOX, map(str, box), strict=True)) for box in boxes]
        if len(boxes) > 1:
            for panel, box in zip(rows, boxes, strict=True):
                panel |= {"id": figure + _suffix(box), "image": _panel_file(name, box)}
        return rows or [row]

    @decoding()
    def _split(self, name: str, source: str, data: bytes) -> list[list[int]]:
        """Store a figure's panels. Their boxes are noted last, so a note means that the figure is done."""
        from figcls.curation.panels import split_panels

        note = f"boxes/{name}.json"
        if not self.path(note).exists():
            image = open_image(source, data=data)
            boxes = split_panels(image)
            for box in boxes if len(boxes) > 1 else ():
                self._write(_panel_file(name, list(box)), _png(image.crop(box)))
            self._write(note, json.dumps(boxes).encode())
        return json.loads(self.path(note).read_bytes())

    def _write(self, name: str, data: bytes) -> str:
        with _WRITING[hash(name) % len(_WRITING)]:
            if not (path := self.path(name)).exists():
                with atomic_file(path) as temporary:
                    temporary.write_bytes(data)
        return name


@lru_cache(maxsize=16)
def text_file(text: str) -> tuple[str, bytes]:
    """The name and content of an article's text, which all its figures share."""
    return f"text/text-{hash_bytes(text, 20)}.txt", text.encode()


def _png(image: Image.Image) -> bytes:
    """With one row filter. Pillow tries them all, which takes twice as long for 3 % less."""
    import imagecodecs

    return bytes(imagecodecs.png_encode(np.asarray(image), level=1, filter=imagecodecs.PNG.FILTER.UP))


def _suffix(box: list[int]) -> str:
    return "-" + "_".join(map(str, box))


def _panel_file(name: str, box: list[int]) -> str:
    return f"panels/{name}{_suffix(box)}.png"
