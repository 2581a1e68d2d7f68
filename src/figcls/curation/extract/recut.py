"""Find a panel again after its figure was cut differently, so that its label is not orphaned."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import product

from figcls.curation.extract.store import BOX
from figcls.runtime.boxes import Box, iou, share_inside

LEAST_IOU = 0.7
MOST_OF_ANOTHER = 0.5
"""A box that holds more than this share of a second panel is not clearly the first."""
_BOX_IN_ID = re.compile(r"-\d+_\d+_\d+_\d+")

Row = dict[str, str]


def earlier_cuts(earlier: Iterable[Row], figures: Iterable[list[Row]], known: Collection[str]) -> dict[str, str]:
    """For each new panel that clearly is one of the `earlier` rows, that row's id. `known` are the last run's ids."""
    by_figure: dict[str, dict[str, Box]] = defaultdict(dict)
    for row in earlier:
        if row.get("id") and (box := _box(row)) and _is_as_cut(row):
            by_figure[_BOX_IN_ID.sub("", row["id"].strip())][row["id"].strip()] = box
    found = {}
    for rows in figures if by_figure else ():
        old = by_figure.get(_BOX_IN_ID.sub("", rows[0]["id"]), {})
        new = {row["id"]: box for row in rows if old and (box := _box(row))}
        for (name, box), (other, own) in product(old.items(), new.items()):
            if name not in new and other not in known and iou(box, own) >= LEAST_IOU:
                rivals = [[rival for key, rival in boxes.items() if key not in (name, other)] for boxes in (new, old)]
                if not _holds(box, rivals[0]) and not _holds(own, rivals[1]):
                    found[other] = name
    return found


def _holds(box: Box, others: list[Box]) -> bool:
    return any(share_inside(other, box) > MOST_OF_ANOTHER for other in others)


def _box(row: Row) -> Box | None:
    try:
        x0, y0, x1, y1 = (float(row.get(name, "")) for name in BOX)
    except ValueError:
        return None
    return x0, y0, x1, y1


def _is_as_cut(row: Row) -> bool:
    """A box that a person has moved or drawn is hers, and no new cut replaces it."""
    name, box = row.get("id", ""), "_".join(row[corner].strip() for corner in BOX)
    return (
        f"-{box}-" in f"{name.strip()}-"
        if _BOX_IN_ID.search(name)
        else row.get("image") == row.get("parent") and box.startswith("0_0_")
    )
