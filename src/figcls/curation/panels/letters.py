"""Which letter belongs to which panel. A figure's letters run from A, and share a size, a case and a place."""

from collections.abc import Sequence
from itertools import pairwise
from string import ascii_lowercase

import numpy as np
from scipy.optimize import linear_sum_assignment

from figcls.curation.panels.glyphs import distances
from figcls.documents.records import LOW_LETTERS

LOW = np.array([1.33 if letter in LOW_LETTERS else 1 for letter in ascii_lowercase])
"""What makes a small letter as high as a capital."""
ODD_PLACE = np.array([0, 0.5, 1, 1, 1.5, 1.5, 1.5])
"""The cost of each of the glyphs' PLACES. Costs and gains are in units of log odds."""
SURE, OTHER_PLACE, GAP, LATE_START = 6.0, 2.5, 2.0, 3.0
PIXELS_A_UNIT, SIZE_SPREAD, SLACK = 22, 0.16, 25

Mark = tuple[str, int, int]
"""A letter, its glyph and its panel."""


def assign_letters(
    panels: np.ndarray, glyphs: np.ndarray, probabilities: np.ndarray, named: Sequence[str] = ()
) -> list[tuple[str, int | None]]:
    """Each panel's letter or "", and the glyph if the letter is its alone. `named` are the caption's letters."""
    if not len(glyphs):
        return [("", None)] * len(panels)
    marks, place = _read(panels, glyphs, probabilities, [letter.lower() for letter in named])
    letters = {panel: letter for letter, _, panel in marks}
    missed = _missed(letters, len(panels), named)
    if len(set(letters.values())) == 1:  # no figure has only one letter, so the others were not found
        missed = dict.fromkeys(range(len(panels)), "") | missed
    for panel in range(len(panels)):
        if panel not in letters:
            letters[panel] = missed.get(panel) or _shared(panel, panels, glyphs, marks, place, missed)
    names = list(letters.values())
    own = {panel: glyph for letter, glyph, panel in marks if names.count(letter) == 1}
    return [(letters[panel], own.get(panel)) for panel in range(len(panels))]


def _read(
    panels: np.ndarray, glyphs: np.ndarray, probabilities: np.ndarray, named: list[str]
) -> tuple[list[Mark], int]:
    """The best run of letters, among those in the style of one of the clearest glyphs, and its place."""
    cases = probabilities[:, :52].reshape(-1, 2, 26)
    heights, away = glyphs[:, 3] - glyphs[:, 1], distances(glyphs, panels) / PIXELS_A_UNIT
    away = np.minimum(away, 1 + away / 2)
    expected = np.array([0 if not named else 1 if letter in named else -2 for letter in ascii_lowercase])
    clear = np.log(cases.sum(1)[:, :4].max(1) + 1e-9) - (away + ODD_PLACE).min((1, 2)) / 2
    best: tuple[float, list[Mark], int] = (0, [], 0)
    for model in np.argsort(-clear)[:6]:
        case, letter = divmod(int(probabilities[model, :52].argmax()), 26)
        sizes = np.log(heights[:, None] * (LOW if case == 0 else np.ones(26)))
        likely = SURE + np.log(cases[:, case] + 0.3 * cases[:, 1 - case] + 1e-5) + expected
        likely -= np.minimum(((sizes - sizes[model, letter]) / SIZE_SPREAD) ** 2 / 2, 6)
        likely += np.minimum(0, 4 * (sizes[model, letter] - np.log(12)))  # so small a one is rarely a panel's
        place = int((away[model] + ODD_PLACE).min(0).argmin())
        cost = (away + ODD_PLACE + OTHER_PLACE * (np.arange(len(ODD_PLACE)) != place)).min(2)
        total, marks = _best_run(likely[:, None, :] - cost[:, :, None])
        if total > best[0]:
            best = total, [(name.upper() if case else name, glyph, panel) for name, glyph, panel in marks], place
    return best[1:]


def _best_run(gains: np.ndarray) -> tuple[float, list[Mark]]:
    """`gains` is for each glyph, panel and letter. A skipped letter costs, and one may stand at several panels."""
    gains = np.where(gains == gains.max(1, keepdims=True), gains, gains - 2)  # a glyph has one nearest panel
    table, best = gains.max(0).clip(min=0), (0.0, list[Mark]())
    for count in range(1, 27):
        if not table[:, count - 1].any():
            continue
        pairs = sorted(
            zip(*linear_sum_assignment(table[:, :count], maximize=True), strict=True), key=lambda p: -table[p]
        )
        marks: list[Mark] = []
        for panel, letter in pairs:
            glyph = int(gains[:, panel, letter].argmax())
            if table[panel, letter] and glyph not in (mark[1] for mark in marks):
                marks.append((ascii_lowercase[letter], glyph, int(panel)))
        numbers = [ascii_lowercase.index(name) for name, _, _ in marks]
        total = sum(table[panel, number] for (_, _, panel), number in zip(marks, numbers, strict=True))
        total -= GAP * (count - len(marks)) + LATE_START * (min(numbers) > 0 or len(marks) == 1)
        best = max(best, (total, marks))
    total, marks = best
    for panel in set(range(len(table))) - {mark[2] for mark in marks}:  # as in A1 and A2
        for name, _, _ in list(marks):
            own = gains[:, panel, ascii_lowercase.index(name)]
            if own.max() > SURE / 2 and int(own.argmax()) not in (mark[1] for mark in marks):
                marks.append((name, int(own.argmax()), panel))
                break
    return total, marks


def _missed(letters: dict[int, str], count: int, named: Sequence[str]) -> dict[int, str]:
    """Letters that were not read, where just as many panels lie in their place in reading order.

    Where the numbers differ, those panels get "": they may be the missed letter's, and must not get another.
    """
    if not letters:
        return {}
    case = str.upper if next(iter(letters.values())).isupper() else str.lower
    read = {ord(letter.lower()) - ord("a"): panel for panel, letter in sorted(letters.items(), reverse=True)}
    last = max([*read, *(ord(letter.lower()) - ord("a") for letter in named)])
    known = [(-1, -1), *sorted(read.items()), (last + 1, count)]
    found: dict[int, str] = {}
    for (before, start), (after, stop) in pairwise(known):
        names, free = ascii_lowercase[before + 1 : after], [p for p in range(start + 1, stop) if p not in letters]
        if names:
            fits = len(names) == len(free) or (len(names) == 1 and before < 0)
            found |= {panel: case(names[n % len(names)]) if fits else "" for n, panel in enumerate(free)}
    return found


def _shared(
    panel: int, panels: np.ndarray, glyphs: np.ndarray, marks: list[Mark], place: int, missed: dict[int, str]
) -> str:
    """The letter of the group that a panel lies in: the nearest above and to its left, or under it."""
    if panel in missed:
        return ""
    x0, y0, x1, y1 = panels[panel]
    costs = {}
    for name, glyph, owner in marks:
        own = np.concatenate([np.minimum(panels[owner, :2], glyphs[glyph, :2]), panels[owner, 2:]])
        if place == 1:
            if glyphs[glyph, 3] > y1 - SLACK:
                costs[name] = abs(glyphs[glyph, [0, 2]].mean() - (x0 + x1) / 2) + (glyphs[glyph, 3] - y1)
        elif own[0] < (x0 + x1) / 2 and own[1] < (y0 + y1) / 2:
            others = glyphs[[mark[1] for mark in marks if mark[0] != name]]
            between = ((others[:, :2] > own[:2] - SLACK) & (others[:, 2:] < (x1 - SLACK, y1 - SLACK))).all(1)
            costs[name] = 1000 * between.sum() + max(0, x0 - own[0]) + 1.5 * max(0, y0 - own[1])
    return min(costs, key=lambda name: costs[name], default="")
