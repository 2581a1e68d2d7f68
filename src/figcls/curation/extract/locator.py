"""Find the file that an article's link names."""

import os
from collections import defaultdict
from functools import lru_cache
from itertools import chain
from pathlib import Path
from urllib.parse import unquote

from figcls.curation.extract.places import NOT_DECODED, STAND_INS, Place, file_name, folded, stem
from figcls.documents.xml_reader import SUFFIXES as XML
from figcls.runtime.files import is_folder
from figcls.runtime.journal import Stamp
from figcls.runtime.threads import MOST_THREADS


class Locator:
    """Remembers the folders that it listed last, since thousands of articles may share one. Threads may share it."""

    def __init__(self) -> None:
        self._names = lru_cache(2 * MOST_THREADS)(_names)
        self._stems_below = lru_cache(MOST_THREADS)(_stems_below)

    def locate(self, place: Place, article: Path, href: str) -> Path | None:
        """The file that `href` names from the XML file `article`, or else one of its stem with another extension.

        Failing that, it may lie in a folder below: in that of the article's name, or in just one that is no article's.
        """
        if (found := self._beside(place, article.parent, href)) or href.startswith(("/", "..", "file:")):
            return found
        name = file_name(href)
        stems, has_folders = self._stems_below(article.parent, place.watched.add(article.parent))
        holders = stems.get(folded(stem(name)), {})
        own = [folder for folder, owner in holders.items() if owner in (None, article.stem)]
        own = [folder for folder in own if holders[folder] or folder == article.parent] or own
        if len(own) == 1:
            return self._beside(place, own[0], name)
        if has_folders:  # the file may yet be put into any of them
            place.watched.distrust()
        return None

    def _beside(self, place: Place, folder: Path, href: str) -> Path | None:
        for spelling in dict.fromkeys((href, unquote(href))):
            way = os.path.join(folder, spelling.replace("\\", "/").replace("\0", ""))  # noqa: PTH118
            way, wanted = os.path.split(os.path.normpath(way))
            holder = folder if way == str(folder) else Path(way)
            if holder is not folder and not (holder.is_relative_to(place.root) and place.holds(holder)):
                continue
            names, base = self._names(way, place.watched.add(way)), stem(wanted)
            exact = [] if wanted.lower().endswith(NOT_DECODED) else [wanted]
            for name in chain(exact, (base + suffix for suffix in STAND_INS)):
                if found := names.get(name) or names.get(folded(name)):
                    return holder / found
        return None


def _names(folder: str, version: Stamp) -> dict[str, str]:
    """A folder's files, by their own and their folded names."""
    try:
        with os.scandir(folder) as found:
            names = sorted(entry.name for entry in found if not is_folder(entry))
    except OSError:
        return {}
    return {folded(name): name for name in names} | {name: name for name in names}


def _stems_below(folder: Path, version: Stamp) -> tuple[dict[str, dict[Path, str | None]], bool]:
    """For each file's stem, the folders that hold it, each with the article that it is named after, if any.

    The second value says whether there are folders below at all.
    """
    stems: dict[str, dict[Path, str | None]] = defaultdict(dict)
    articles, has_folders = set[str](), False
    for way, inner, files in os.walk(folder):
        here, xml = Path(way), {Path(name).stem for name in files if name.lower().endswith(XML)}
        articles, has_folders = xml if here == folder else articles, has_folders or bool(inner)
        if xml and here != folder:
            inner.clear()
            continue
        owner = next((part for part in here.relative_to(folder).parts if part in articles), None)
        for name in files:
            if not name.lower().endswith(XML):
                stems[folded(stem(name))][here] = owner
    return stems, has_folders
