"""Do the task for one file: read it, and store its figures. The same code runs on one machine and on a cluster."""

import shutil
import tempfile
import uuid
from collections.abc import Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any

from figcls.curation.extract.articles import Item, failure, files_named, picture, read_xml
from figcls.curation.extract.inputs import Walk, kind_of
from figcls.curation.extract.locator import Locator
from figcls.curation.extract.pdfs import Supplied, read_pdf
from figcls.curation.extract.places import Place
from figcls.curation.extract.store import Store
from figcls.curation.extract.tasks import NO_FIGURES, SUPPORTED, TWIN, Found, Row, Task, packed, position
from figcls.curation.extract.twins import Twins, remember
from figcls.data.images.formats import SUFFIXES, is_image
from figcls.documents import jats, xml_reader
from figcls.documents.archives import unpack
from figcls.documents.pdf.reader import PdfReader
from figcls.errors import FigclsError
from figcls.runtime.files import atomic_file
from figcls.runtime.hashing import hash_json
from figcls.runtime.journal import Journal, Watched
from figcls.runtime.workers import Threads, allowance

UNPACKED = {*SUFFIXES, ".json", ".pdf", *xml_reader.SUFFIXES}


class Tools:
    """What the tasks of one run share within a process. Sent to another process, it stands for that one's own."""

    def __init__(self, run: str, reader: PdfReader) -> None:
        self.run, self.locator, self.reader = run, Locator(), reader

    def __reduce__(self) -> tuple[Any, ...]:
        return _tools_of, (self.run,)


_WORKERS_READER = PdfReader()
"""On a cluster's worker, it serves all runs. Its processes start when they are needed, and end with the worker."""


@lru_cache(maxsize=8)
def _tools_of(run: str) -> Tools:
    return Tools(run, _WORKERS_READER)


class Worker:
    """`do` and `do_pdf` are the tasks. One may be done twice, or be killed at any moment, without harm."""

    def __init__(self, store: Store) -> None:
        self.store, self.threads = store, Threads(with_torch=store.panels)
        self.tools = Tools(uuid.uuid4().hex, PdfReader())

    def close(self) -> None:
        self.tools.reader.close()

    def do(self, task: Task, watched: Watched) -> dict[str, Any]:
        """The fields of what is `Found`. A PDF is only noted."""
        place, path = task.place(watched), Path(task.path)
        if task.kind == "article":
            found = self._article(task, place, path)
        elif task.kind == "archive":
            found = self._archive(task.name, place, path)
        elif task.kind == "pdf":
            found = Found(pdfs=[("", task)], sources=1)
        elif task.kind == "error":
            found = self._error(place, path, task.name)
        else:
            found = self._other(task, place, path)
        return vars(found)

    def do_pdf(self, request: tuple[Task, str], watched: Watched) -> dict[str, Any]:
        """The fields of what is `Supplied`. The request names the file of the `Twins` too."""
        task, twins = request
        with closing(Twins.sealed(Path(twins))) as known:
            twin, cause, items = read_pdf(task, watched, self.tools.reader, known)
        figures = self._stored([item for *_, item in items])
        return vars(Supplied(twin, cause, [(*own[:2], *rows) for own, rows in zip(items, figures, strict=True)]))

    def _stored(self, items: Sequence[Item]) -> list[tuple[str, list[Row]]]:
        return list(self.threads.map(lambda item: (item.cause, packed(self.store.rows(item))), items))

    def _found(self, items: Sequence[Item], **fields: Any) -> Found:
        return Found([(position(number), *figure) for number, figure in enumerate(self._stored(items))], **fields)

    def _error(self, place: Place, path: Path, message: str, **fields: Any) -> Found:
        return self._found([failure({"source": place.name(path)}, message, "unreadable file")], **fields)

    def _article(self, task: Task, place: Place, path: Path) -> Found:
        found = Found(sources=1, links=[], complete=True)
        try:
            data = place.read(path, jats.MAX_XML_BYTES)
            if not task.asked_for and not jats.is_meant_as_article(data):
                return Found(passed_over={"XML that is no article": 1})
            found.links = files_named(data)
            articles = read_xml(place, path, data, task.name, self.tools.locator)
        except FigclsError as error:
            item = failure({"article": task.name, "source": place.name(path)}, error, "unreadable XML")
            return self._found([item], sources=1, links=found.links)
        for number, (article, items) in enumerate(articles):
            known = remember(article, place, path, items)
            counts = {"read": {"XML article": 1}} if items else {"passed_over": {NO_FIGURES: 1}}
            found.add(position(number), self._found(items, articles=[("", known)], **counts))
            found.complete &= bool(items) and not known["lacking"]
        return found

    def _other(self, task: Task, place: Place, path: Path) -> Found:
        place.watched.add(path)
        if path.suffix.lower() in SUFFIXES or (place.holds(path) and is_image(path)):
            return self._found([picture(place, path, {})], sources=1, read={"image": 1})
        if task.asked_for:
            return self._error(place, path, f"{place.name(path)} is neither an article nor an image. {SUPPORTED}")
        return Found(passed_over={kind_of(path.name): 1})

    def _archive(self, name: str, place: Place, path: Path) -> Found:
        with tempfile.TemporaryDirectory(dir=allowance.folder or self.store.work / "scratch") as folder:
            try:
                if place.archive:
                    raise FigclsError(f"{place.name(path)} is an archive inside an archive. Unpack the outer one.")
                place.check(path)
                if not path.is_file():
                    raise FigclsError(f"{name} is not a file.")
                unpack(path, name, Path(folder), UNPACKED)
            except FigclsError as error:
                place.watched.distrust()  # the cause may pass
                item = failure({"article": name, "source": place.name(path)}, error, "unreadable archive")
                return self._found([item], sources=1)
            found = Found(sources=1)
            with closing(Journal(self.threads)) as journal:
                for start, part in Walk(journal, self.do).archive(Place(Path(folder).resolve(), name, str(path))):
                    found.add(start, part)
            self._keep_pdfs(found)
        if not found.figures and found.sources == 1:
            found.add("", self._error(place, path, f"{name} holds no article and no image. {SUPPORTED}"))
        return found

    def _keep_pdfs(self, found: Found) -> None:
        """Copy an archive's PDFs to where any worker can read them later, unless its own XML makes that needless."""
        waiting, found.pdfs = found.pdfs, []
        with closing(Twins.new(None)) as twins:
            for start, article in found.articles:
                twins.add(start, article)
            for start, task in waiting:
                if twins.has_all_of(task):
                    found.add("", Found(passed_over={TWIN: 1}))
                    continue
                root = self.store.work / "pdfs" / hash_json(task.archive)
                with atomic_file(target := root / task.place().way(Path(task.path))) as temporary:
                    shutil.copyfile(task.path, temporary)
                found.pdfs.append((start, task._replace(root=str(root), path=str(target))))
