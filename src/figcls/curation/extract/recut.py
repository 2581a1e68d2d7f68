"""Find a panel again after its figure was cut differently, so that its label is not orphaned."""

import re
from itertools import product

from figcls.curation.extract.store import BOX
from figcls.runtime.boxes import Box, iou, share_inside

LEAST_IOU = 0.7
MOST_OF_ANOTHER = 0.5
"""A box that holds more than this share of a second panel is not clearly the first."""
_BOX_IN_ID = re.compile(r"-\d+_\d+_\d+_\d+")

Row = dict[str, str]


def figure_of(name: str) -> str:
    """What the ids of a figure's panels share, however it is cut."""
    return _BOX_IN_ID.sub("", name)


def earlier_cuts(earlier: list[Row], rows: list[Row]) -> dict[str, str]:
    """For each of a figure's new `rows` that clearly is one of its `earlier` ones, that row's id."""
    known = {row["id"].strip() for row in earlier}
    old = {row["id"].strip(): box for row in earlier if (box := _box(row)) and _is_as_cut(row)}
    new, found = {row["id"]: box for row in rows if (box := _box(row))}, {}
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
