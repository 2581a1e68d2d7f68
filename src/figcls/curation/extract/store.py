"""The pictures and texts of the output folder. Each is named by its content, so it never changes."""

import json
import os
import threading
from fnmatch import fnmatch
from functools import lru_cache
from pathlib import Path

import numpy as np

from figcls.curation.extract.articles import Item
from figcls.curation.extract.soundness import check_image
from figcls.curation.panels.hints import Hints
from figcls.curation.panels.subcaptions import named_letters, split_caption
from figcls.data.images import formats
from figcls.data.images.memory import decoding
from figcls.data.images.reader import open_image
from figcls.documents.records import ArticleFigure
from figcls.errors import ImageError
from figcls.runtime.files import PARTIAL, atomic_file
from figcls.runtime.hashing import hash_bytes, hash_json
from figcls.runtime.png import png

FOLDERS = ("images", "panels", "text")
BOX = ("x0", "y0", "x1", "y1")
_SUFFIXES = {"DICOM": "dcm", "JPEG": "jpg", "JPEG2000": "jp2", "TIFF": "tif"}
_WRITING = [threading.Lock() for _ in range(64)]
"""The figures of an article share its text, and on Windows two threads cannot replace one file at once."""


class Store:
    """New folders are filled inside `work`, where no other command looks, until `publish` moves them into `out`."""

    def __init__(self, out: Path, work: Path, panels: bool, device: str = "auto") -> None:
        self.out, self.work, self.panels, self.device = out, work, panels, device
        # Settled here, because a worker that looked for a folder too early might go on missing it, as on NFS.
        self._published = {folder for folder in FOLDERS if (out / folder).exists()}

    def path(self, name: str) -> Path:
        return (self.out if name.partition("/")[0] in self._published else self.work) / name

    def publish(self) -> None:
        """First go the half-written files of a run or a worker that was killed."""
        for folder in FOLDERS:
            if (path := self.path(folder)).exists():
                with os.scandir(path) as found:
                    for entry in found:
                        if entry.name.startswith(".") and fnmatch(entry.name, PARTIAL):
                            Path(entry).unlink(missing_ok=True)
                if folder not in self._published:
                    path.rename(self.out / folder)
                    self._published.add(folder)

    def rows(self, item: Item) -> list[dict[str, str]]:
        """Store an item's files, unless they are there already, and give its rows: one, or one for each panel."""
        row = dict(item.row)
        if item.fulltext:
            row["fulltext_file"] = self._write(*text_file(item.fulltext))
        if item.data is not None:
            try:
                return self._picture(row, item.data, item.figure)
            except ImageError as error:
                row["error"] = str(error)
        return [row | {"id": "error-" + hash_json([row.get(key) for key in ("article", "figure_id", "error")], 20)}]

    def _picture(self, row: dict[str, str], data: bytes, figure: ArticleFigure) -> list[dict[str, str]]:
        name = f"fig-{hash_bytes(data, 20)}"
        kind = formats.identify(data[: formats.HEAD]) or ""
        whole = f"images/{name}.{_SUFFIXES.get(kind, kind.lower())}"
        panels = self._split(name, row["source"], data, figure) if self.panels else []
        if not self.panels:
            check_image(row["source"], data)
        self._write(whole, data)
        # The article is part of the id because two articles may print the same picture.
        own = f"{name}-{hash_bytes(row['group'], 6)}" if "group" in row else name
        row = {"id": own, "image": whole, "group": name} | row
        rows = [row | {"parent": whole} | dict(zip(BOX, map(str, box), strict=True)) for box, _ in panels]
        if len(panels) > 1:
            texts = {letter.lower(): text for letter, text in split_caption(figure.caption, figure.bold).items()}
            for cells, (box, letter) in zip(rows, panels, strict=True):
                cells |= {"id": own + _suffix(box), "image": _panel_file(name, box)}
                cells |= {"panel": letter, "subcaption": texts.get(letter.lower(), "")}
        return rows or [row]

    @decoding()
    def _split(self, name: str, source: str, data: bytes, figure: ArticleFigure) -> list[tuple[list[int], str]]:
        """Store a figure's panels. Their boxes and letters are noted last, so a note means that the figure is done."""
        from figcls.curation.panels.splitter import load_splitter

        hints = Hints(tuple(named_letters(figure.caption, figure.bold)), figure.letters, figure.images)
        note = f"boxes/{name}-{hash_bytes(repr(hints), 8)}.json"
        if not self.path(note).exists():
            image = open_image(source, data=data)
            [panels] = load_splitter(self.device).split([image], [hints])
            for panel in panels if len(panels) > 1 else ():
                if not self.path(file := _panel_file(name, list(panel.box))).exists():
                    self._write(file, png(np.asarray(image.crop(panel.box))))
            self._write(note, json.dumps([(panel.box, panel.letter) for panel in panels]).encode())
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


def _suffix(box: list[int]) -> str:
    return "-" + "_".join(map(str, box))


def _panel_file(name: str, box: list[int]) -> str:
    return f"panels/{name}{_suffix(box)}.png"
