"""Cut a region at a seam: a straight, sharp edge right across it, where pictures touch or a hairline parts them."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from figcls.curation.panels.shapes import Box, is_toned, turned


def cut_at_seam(grey: np.ndarray, smallest: int, weakest: float) -> list[Box]:
    """The two parts at the strongest seam of `grey` (H, W), or none if it is below `weakest`."""
    cuts = []
    for axis, plane in enumerate((grey, grey.T)):
        top, bottom = _extent(plane)
        if bottom - top >= smallest:
            cuts += [(strength, axis, x) for strength, x in _seams(plane[top:bottom], smallest, weakest)]
    if not cuts:
        return []
    _, axis, x = max(cuts)
    plane, parts = grey.T if axis else grey, []
    for start, part in ((0, plane[:, :x]), (x, plane[:, x:])):
        # The seam itself may have bled into the first pixels of either part.
        (top, bottom), (left, right) = _extent(part[:, 2:-2]), _extent(part.T)
        parts.append(turned((start + left, top, start + right, bottom), axis))
    return parts


def _extent(plane: np.ndarray) -> tuple[int, int]:
    """The rows between the plain margins at the top and the bottom."""
    varied = np.flatnonzero(np.ptp(plane, 1) > 12)
    return (int(varied[0]), int(varied[-1]) + 1) if len(varied) > len(plane) / 8 else (0, len(plane))


def _seams(plane: np.ndarray, smallest: int, weakest: float) -> Iterator[tuple[float, int]]:
    """The strength (about the share of rows that show it) and the column of each vertical seam."""
    height, width = plane.shape
    margin = max(2 * smallest, min(height, width) // 4)
    if width <= 2 * margin + 1:
        return
    rows = plane[:: max(1, height // 200)].astype(np.float32)
    step = np.abs(np.diff(rows, axis=1))
    usual = ndimage.uniform_filter1d(step, 17, axis=1)
    sharp = step > 2 * usual + 2
    # Where black meets black no seam can show, so those rows count little against one.
    plain = usual <= 0.6
    strength = sharp.mean(0) / np.maximum(1 - plain.mean(0), 0.6)
    for x in (margin + np.argsort(-strength[margin:-margin], kind="stable")[:4]).tolist():
        if strength[x] < weakest:
            return
        fifths = sorted(part.mean() for part in np.array_split(sharp[:, x] | plain[:, x], 5))
        runs_right_across = fifths[0 if strength[x] < 0.7 else 1] > 0.15
        rivals = ndimage.label(ndimage.maximum_filter1d(strength > max(0.5, 0.7 * strength[x]), 7))[1]
        one_of_a_grid = rivals > 2 + width / margin / 1.2 or np.median(strength) > 0.4 * strength[x]
        left, right = rows[:, x - 3], rows[:, x + 4]
        drawn_over_one_picture = np.abs(left - right).mean() < 0.4 * min(left.std(), right.std())
        if (
            runs_right_across
            and not (one_of_a_grid or drawn_over_one_picture)
            and any(is_toned(plane[:, start : start + margin], most_paper=0.12) for start in (x - margin, x))
            and not (_is_surround(rows[:, : x - 3], height) or _is_surround(rows[:, x + 4 :], height))
        ):
            yield float(strength[x]), x + 1


def _is_surround(side: np.ndarray, height: int) -> bool:
    """Whether one side is a blank, or the narrow black band in which a scanner prints its settings."""
    return bool(side.std() < 3 or ((side > 12).mean() < 0.3 and side.shape[1] < 0.5 * height))
