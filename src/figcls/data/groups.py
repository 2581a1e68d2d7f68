"""Which figures belong together, and so must stay on one side of every split.

A *link* is a name that related figures share, such as `group:patient7`. Figures that are joined by links, directly or
through others, have the same key.
"""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from figcls.data.columns import find_column, grouping_columns
from figcls.data.figure import Figure, clean_name, split_named
from figcls.data.labels import label_key
from figcls.errors import FigclsError
from figcls.runtime.console import log
from figcls.runtime.hashing import hash_bytes, hash_file

LEAST_GROUPS = 3
"""A class needs so many groups: one to test on, and two to cross-validate."""
LEAST_CAPTION = 80
"""Unrelated figures may share a caption of fewer characters, such as "Axial CT"."""
UNKNOWN = frozenset({"na", "n/a", "nan", "none", "null", "unknown", "anonymous", "-", "?"})
"""Cells that stand for no patient or article in particular."""

Links = list[str | None]
"""One kind of link, for each figure."""


@dataclass
class Grouping:
    """The links that were found between some figures."""

    figures: Sequence[Figure]
    used: dict[str, Links] = field(default_factory=dict)
    """By what they come from, in words."""
    ignored: list[str] = field(default_factory=list)
    """What would have left too few groups to split."""

    def keys(self) -> list[str]:
        return join_links(self.figures, list(self.used.values()))

    def assign(self) -> list[str]:
        """The keys, which also become the figures' `split_group`."""
        for source in self.ignored:
            log.warning(
                f"Not grouped by {source}, which would leave too few groups to split. "
                "If such figures are related, the scores are too high."
            )
        keys = self.keys()
        for figure, key in zip(self.figures, keys, strict=True):
            figure.split_group = key
        return keys

    def add(self, source: str, links: Links) -> None:
        if any(links):
            self.used[source] = links

    def offer(self, source: str, *choices: Links) -> None:
        """Add the first of the `choices` of links that leaves enough groups in the classes of most figures."""
        if not (choices := tuple(filter(any, choices))):
            return
        before = self._groups_by_class(self.keys())
        for links in choices:
            after = self._groups_by_class(join_links(self.figures, [*self.used.values(), links]))
            starved = {label for label, count in after.items() if count < min(LEAST_GROUPS, before[label])}
            if 2 * sum(figure.label in starved for figure in self.figures) <= len(self.figures):
                self.used[source] = links
                return
        self.ignored.append(source)

    def describe(self) -> str:
        """One line for the user. It names only the sources that joined some figures."""
        sources, links, groups = [], [], len(self.figures)
        for source, own in self.used.items():
            links.append(own)
            if (fewer := len(set(join_links(self.figures, links)))) < groups:
                sources.append(source)
            groups = fewer
        if not sources:
            return f"Grouped by nothing: each of the {groups:,} figures is taken to be unrelated to the others."
        return f"Grouped by {', '.join(sources)}: {len(self.figures):,} figures in {groups:,} groups."

    def _groups_by_class(self, keys: list[str]) -> Counter[str | None]:
        return Counter(label for label, _ in set(zip((figure.label for figure in self.figures), keys, strict=True)))


def find_groups(figures: Sequence[Figure], copies: Sequence[str | None], setting: str = "auto") -> Grouping:
    """Link figures by the column that `setting` names, by all that shows a group (`auto`), or by nothing (`none`).

    `copies` is equal for figures that show the same picture, and those are always linked.
    """
    grouping = Grouping(figures)
    if setting == "auto":
        grouping.add("the column group", _named([figure.group for figure in figures]))
        for column in grouping_columns(_columns(figures)):
            grouping.offer(f"the column {column}", _column_links(figures, column))
        grouping.offer("folder", *_folder_links(figures, grouping))
        for source, links in _text_links(figures).items():
            grouping.offer(source, links)
    elif setting != "none":
        if (found := find_column(_columns(figures), setting)) is None:
            raise FigclsError(f"There is no column {setting!r} to group by. Name a column, or give auto or none.")
        grouping.add(f"the column {found}", _column_links(figures, found))
    grouping.add("copies", [f"same:{copy}" if copy else None for copy in copies])
    return grouping


def related(trained: Grouping, figures: Sequence[Figure], copies: Sequence[str | None]) -> list[bool]:
    """Whether each of `figures` has a link, of any kind, in common with one of the `trained` ones."""
    known = {link for links in trained.used.values() for link in links if link}
    sources = {source.removeprefix("the column ") for source in trained.used} - {"group"}
    names = _columns(figures)
    columns = {*grouping_columns(names), *filter(None, (find_column(names, source) for source in sources))}
    kinds = [_named([figure.group for figure in figures]), *(_column_links(figures, column) for column in columns)]
    kinds += [*_text_links(figures).values(), [f"same:{copy}" for copy in copies]]
    by_folder = "folder" in trained.used
    return [
        not known.isdisjoint([*links, *(_named(figure.folders) if by_folder else ())])
        for figure, *links in zip(figures, *kinds, strict=True)
    ]


def join_links(figures: Sequence[Figure], kinds: Sequence[Links]) -> list[str]:
    """One key for each figure, the same for all that are linked. It is the first of their links in the alphabet."""
    parents: dict[str, str] = {}

    def root(name: str) -> str:
        while (parent := parents.get(name, name)) != name:
            parents[name] = name = parents.get(parent, parent)
        return name

    names, numbers = [], Counter[str]()
    for figure, *own in zip(figures, *kinds, strict=True):
        if not (links := [link for link in own if link]):
            numbers[figure.id] += 1
            links = [f"single:{figure.id}" + f":{numbers[figure.id]}" * (numbers[figure.id] > 1)]
        first, *others = sorted(map(root, links))
        parents |= dict.fromkeys(others, first)
        names.append(first)
    return [root(name) for name in names]


def _columns(figures: Sequence[Figure]) -> list[str]:
    return list(dict.fromkeys(name for names in dict.fromkeys(tuple(f.columns) for f in figures) for name in names))


def _named(names: Sequence[str | None]) -> Links:
    """All columns and folders share these names, so that a patient is recognised however a set marks her."""
    return [f"group:{name}" if name and name.casefold() not in UNKNOWN else None for name in names]


def _column_links(figures: Sequence[Figure], column: str) -> Links:
    cells = [clean_name(figure.columns.get(column, "")) for figure in figures]
    return _named([cell and cell.lower() for cell in cells] if column.lower() == "doi" else cells)


def _folder_links(figures: Sequence[Figure], grouping: Grouping) -> Iterator[Links]:
    """For the figures that no column places: their first folder that names no class or split, then their second, …"""
    classes = {label_key(figure.label) for figure in figures if figure.label}
    classes |= _renamed_classes(figures, classes)
    ways = {
        way: [name for name in way if label_key(name) not in classes and not split_named(name)]
        for way in {figure.folders for figure in figures}
    }
    placed = [any(links) for _, *links in zip(figures, *grouping.used.values(), strict=True)]
    own = [[] if done else ways[figure.folders] for figure, done in zip(figures, placed, strict=True)]
    shared = len(os.path.commonprefix([way for way, done in zip(own, placed, strict=True) if not done]))  # noqa: RUF071
    for depth in range(shared, max(map(len, own), default=0)):
        yield _named([way[depth] if len(way) > depth else None for way in own])


def _renamed_classes(figures: Sequence[Figure], classes: set[str]) -> set[str]:
    """Folders that hold one class whole and no other, as `scans/` may hold CT, if most classes have such a folder."""
    counts = Counter((label_key(name), figure.label) for figure in figures for name in set(figure.folders))
    sizes, in_folder = Counter(figure.label for figure in figures), Counter[str]()
    for (name, _), count in counts.items():
        in_folder[name] += count
    named = {label for name, label in counts if name in classes}
    whole = {name: label for (name, label), n in counts.items() if n == sizes[label] == in_folder[name]}
    whole = {name: label for name, label in whole.items() if label not in named}
    return set(whole) if 2 * len({*whole.values(), *named}) >= len(sizes) else set()


def _text_links(figures: Sequence[Figure]) -> dict[str, Links]:
    hashes: dict[str, str] = {}

    def link(text: str | None) -> str | None:
        if text and text not in hashes:
            hashes[text] = hash_bytes(" ".join(text.split()), 24)
        return f"text:{hashes[text]}" if text and text.casefold() not in UNKNOWN else None

    files: dict[object, str | None] = {}
    for figure in figures:
        if figure.fulltext_file and not figure.fulltext and figure.fulltext_file not in files:
            files[figure.fulltext_file] = link(_content(figure))
    return {
        "shared full text": [link(figure.fulltext) or files.get(figure.fulltext_file) for figure in figures],
        "shared caption": [link(f.caption) if len(f.caption or "") >= LEAST_CAPTION else None for f in figures],
    }


def _content(figure: Figure) -> str:
    """What stands for a file of text. Hashing its bytes is far quicker than parsing an article."""
    try:
        return hash_file(figure.fulltext_file) if figure.fulltext_file else ""
    except OSError:
        return str(figure.fulltext_file)
