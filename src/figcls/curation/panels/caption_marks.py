"""Find the marks by which a caption names its panels, such as `(A)`, `b)` and `C–E,`.

Every single letter is a candidate, and its punctuation is evidence. As panels are lettered in alphabetical order,
`vitamin K` or `(n)` is told from a panel by not fitting into the run of the other letters.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from string import ascii_lowercase, ascii_uppercase
from typing import Literal

Style = Literal["bracketed", "remark", "punctuated", "genus", "bare"]
"""As in `(A)`; in `(A, left)`; in `A)`, `A,`, `A.` and `A:`; in `A. liver`, which looks like `E. coli`;
and in `A Liver`."""

DOUBTFUL, WEAK, FAIR, STRONG = range(4)
"""Degrees of evidence. A weak mark counts only for a letter that no better one names, and only in its place in the
run. A doubtful one must also be followed by a sure one."""

SHORTENED = r"\b(?:vs|cf|al|[Ff]igs?|[Nn]o|[Rr]efs?|approx|ca|resp|St|Dr|spp?|[a-z]\.[a-z])\."
"""Words whose full stop ends no sentence."""

_UNITS = tuple("dghlmsKLM")
_LETTER = r"[A-Za-z](?:[1-9]|['’′″]{1,3}|(?<=[A-H])i{1,3})?(?![\w'’′])"
_DASH = r" ?[-–—−‐‑~] ?| to | through "
_JOIN = rf"(?:{_DASH}| ?, ?(?:and |& )?| and | ?& ?)"
_CANDIDATE = re.compile(
    r"(?P<open>\(?[(\[] ?)?(?P<word>\b[Pp]anels? )?(?<![\w'’°µ/&+=-])"
    rf"(?P<letters>{_LETTER}(?:(?(open)(?: ?\){_JOIN}\( ?|{_JOIN})|\)?{_JOIN}){_LETTER}){{0,25}})"
    r"(?P<close> ?[)\]])?"
)
_NUMBERED = re.compile(
    r"\(\d{1,2}(?P<bracketed>[A-Z])\)|(?<![\w(-])(?:Fig(?:ure|\.)? ?)?\d{1,2}(?P<bare>[A-Za-z])[.:)]? (?=[A-Z][a-z])"
)
_PART = re.compile(rf"({_DASH})?[( ]*\b({_LETTER})")
_ASIDE = re.compile(r"\((?:[^()]|\([^()]{0,80}\)){0,200}\)")

# What may stand before a candidate.
_FULL_STOP = re.compile(r"(?:^|[.?!][)\]”\"]?) *$")
_NO_FULL_STOP = re.compile(rf"{SHORTENED} *$|\b[A-Z]\.$")
_CLAUSE = re.compile(r"[;:] *(?:and )?$")
_LISTED = re.compile(r"(?:[,;:(]|\b(?:and|in|of|for)) *$")
_OTHER_FIGURE = re.compile(r"(?i)\b(?:fig(?:ure)?s?|tables?|schemes?|videos?|supplements?)\.? ?S?\d+ ?$")
_THING = re.compile(
    r"(?i)(?:\b(?:vitamin|hepatitis|influenza|group|type|class|grade|stage|phase|site|lane|chain|patient|case|model|"
    r"protein|cyclin|subunit|region|zone|point|line|curve|arrow|arrowhead|label|letter|appendix|table|strain|clade|"
    r"compound|drug|sample|subject)(?:e?s)?|[=<>±×°]) $"
)
# What may stand after it.
_PUNCTUATION = re.compile(r" ?[,:](?=[ A-Za-z])|\.,?(?= |[A-Z][a-z])| ?[-–—|] |; ")
_FORMULA = re.compile(r" ?[=<>≤≥±+/]|[-‐]\w|,? ?[Pp] ?[<=>]| \d+.\w{3,6}.old| (?:cell|lymphocyte)s?\b")
_SPECIES = re.compile(r"\. [a-z]{3,}(?![-\w])")
_GLOSSARY_ENTRY = re.compile(r"[^;.]{0,40}[;.] (?:[A-Z]{2,5}|[a-z]{2,3}|[K-Zk-z])[,:] [A-Za-z][^;.]{0,40}[;.]")


@dataclass(frozen=True)
class Mark:
    start: int
    end: int
    """A remark stays in the text, so its mark is the empty stretch behind it."""
    letters: str
    """Ranges are spelt out: `ABC` for `(A–C)`."""
    style: Style
    evidence: int
    opens: bool = False
    """Whether it stands at the start of a sentence."""


def find_marks(caption: str, bold: Sequence[tuple[int, int]] = ()) -> list[Mark]:
    """The marks of the caption's panels from left to right. Cross references, as in `see (A)`, are among them."""
    candidates = _doubting_initials(caption, [*_candidates(caption, bold), *_numbered(caption)])
    candidates.sort(key=lambda mark: mark.start)
    runs = [
        _run([mark for mark in candidates if mark.letters[0] in alphabet], alphabet)
        for alphabet in (ascii_uppercase, ascii_lowercase)
    ]
    # Of capital and small letters, those that open sentences are the panels, and the others their parts.
    marks = max(runs, key=lambda run: (len(letters_of(mark for mark in run if mark.opens)), len(letters_of(run))))
    has_numerals = "(ii)" in caption and "j" not in letters_of(marks)
    return [mark for mark in marks if not (has_numerals and mark.letters == "i" and not mark.opens)]


def letters_of(marks: Iterable[Mark]) -> str:
    """Each letter once, in alphabetical order."""
    return "".join(sorted({letter for mark in marks for letter in mark.letters}))


def asides(caption: str) -> dict[int, int]:
    """For each place that lies within round brackets, the place behind them."""
    return {place: match.end() for match in _ASIDE.finditer(caption) for place in range(match.start() + 1, match.end())}


def _candidates(caption: str, bold: Sequence[tuple[int, int]]) -> Iterator[Mark]:
    # A letter in a bold title is no more likely to be a mark than any other.
    in_bold = {place for start, end in bold if end - start < 16 for place in range(start, end)}
    in_aside, glossary = asides(caption), caption.lower().find("abbreviations")
    place = 0
    while match := _CANDIDATE.search(caption, place):
        first, letters = match.start("letters"), _spelt_out(match["letters"])
        if not letters and not match["open"] and match["letters"][1] == ",":  # as in `B, a cyst`
            match = _CANDIDATE.match(caption, match.start(), first + 1) or match
            letters = match["letters"]
        start, place = match.span()
        before, after = caption[max(0, start - 24) : start], caption[place : place + 24]
        if not letters or _OTHER_FIGURE.search(before):
            continue
        opens, is_sure = _opens(before), first in in_bold or bool(match["word"])
        if match["open"] and match["close"]:
            yield Mark(start, place, letters, "bracketed", STRONG, bool(_FULL_STOP.search(before)))
        elif not is_sure and not match["close"] and _FORMULA.match(after):
            continue
        elif first in in_aside:
            yield from _in_aside(caption, match, letters, in_aside[first], is_sure)
        elif is_sure or not (_THING.search(before) or (0 <= glossary < start and after.startswith((",", ":")))):
            stop = None if match["close"] else _PUNCTUATION.match(after)
            style: Style = "punctuated" if match["close"] or stop else "bare"
            if stop and not is_sure and _SPECIES.match(after):
                style = "genus"
            if first in in_bold or match["close"]:
                evidence: int | None = STRONG
            else:
                evidence = FAIR if is_sure else _evidence(letters, before, after, opens)
            if evidence is not None:
                yield Mark(start, place + (stop.end() if stop else 0), letters, style, evidence, opens)


def _numbered(caption: str) -> Iterator[Mark]:
    """Letters behind their figure's number, as in `Figure 3A: Liver` and `3B Lung`. Within a sentence, `Fig. 2A` cites
    another figure and `2a` is a chemical compound."""
    for match in _NUMBERED.finditer(caption):
        before, letter = caption[max(0, match.start() - 24) : match.start()], match["bracketed"] or match["bare"]
        opens = _opens(before)
        if opens or (letter.isupper() and match[0][0] != "F" and not re.search(r"(?i)\bfig\w*\.? ?$", before)):
            style: Style = "bracketed" if match["bracketed"] else "bare"
            yield Mark(*match.span(), letter, style, FAIR if opens and letter in "ABab" else WEAK, opens)


def _opens(before: str) -> bool:
    return bool(_FULL_STOP.search(before)) and not _NO_FULL_STOP.search(before)


def _in_aside(caption: str, match: re.Match[str], letters: str, end: int, is_sure: bool) -> Iterator[Mark]:
    """Letters that share their brackets with words: `(A, left)`, `(day 2; B)` or `(a axial, b coronal)`."""
    before, after = caption[max(0, match.start() - 2) : match.start()], caption[match.end() : end]
    goes_on = any(f" {chr(ord(letters[-1]) + 1)}{stop}" in after for stop in " :,")
    if not (match["open"] or before in (", ", "; ") or after.startswith(":") or goes_on):
        return
    evidence = FAIR if is_sure or (match["open"] and len(letters) > 1 and after[:1] in ",;:") else WEAK
    if match["close"] or (match["open"] and not goes_on):
        yield Mark(end, end, letters, "remark", evidence)
    else:
        yield Mark(*match.span("letters"), letters, "bare", evidence)


def _evidence(letters: str, before: str, after: str, opens: bool) -> int | None:
    """For letters that have neither brackets nor bold type. None if they cannot be a mark."""
    stop, is_group = _PUNCTUATION.match(after), len(letters) > 1
    if not (opens or before.endswith(" ")) or not (stop or after.startswith(" ")):
        return None
    if before[-2:-1].isdigit() and letters in _UNITS and not opens:
        return None
    if _SPECIES.match(after):
        return WEAK if opens or _CLAUSE.search(before) else DOUBTFUL
    if before.endswith(" s. ") and letters in "de" and after[0] == ".":  # a standard deviation or error
        return DOUBTFUL
    if stop and opens:
        return STRONG
    if stop and stop[0] != "; ":
        return FAIR if _CLAUSE.search(before) or stop[0] == ":" else WEAK
    if opens and letters != "A":
        return FAIR if is_group or letters.islower() or after[1:2].isupper() else WEAK
    if is_group and _CLAUSE.search(before):
        return FAIR
    if letters == "A":
        return WEAK if opens or _LISTED.search(before) else None
    if letters == "a" or letters.isupper() or _LISTED.search(before):
        return WEAK
    return WEAK if after[1:2].isupper() else DOUBTFUL


def _spelt_out(text: str) -> str:
    """`ABCE` for `A–C and E`. Blank unless the letters are of one case and in order, which `H and E` are not."""
    letters = ""
    for dash, part in _PART.findall(text):
        if letters and (part[0] < letters[-1] or part[0].isupper() != letters[0].isupper()):
            return ""
        letters += "".join(map(chr, range(ord(letters[-1] if dash else part[0]), ord(part[0]) + 1)))
    return "".join(dict.fromkeys(letters))


def _doubting_initials(caption: str, marks: list[Mark]) -> list[Mark]:
    """A letter beside a word that begins with it, as in `the aorta (A)` and `B, bladder`, may be a label within the
    picture. It is trusted only where other marks are written like it, and it is in no list of abbreviations."""

    def is_initial(mark: Mark) -> bool:
        if mark.style == "bracketed" and not mark.opens:
            words = re.findall(r"\w[\w-]* $", caption[max(0, mark.start - 30) : mark.start])
        else:
            words = caption[mark.end : mark.end + 3].split() if caption[mark.end - 1] in ",:" else []
        return bool(words) and words[0][0].lower() == mark.letters.lower()

    def manner(mark: Mark) -> tuple[Style, bool, bool]:
        return mark.style, mark.letters.isupper(), mark.style == "bracketed" and mark.opens

    initials = set(filter(is_initial, marks))
    trusted = {manner(mark) for mark in marks if mark not in initials and mark.letters[0] in "ABCDabcd"}
    return [
        replace(mark, evidence=DOUBTFUL)
        if mark in initials and (manner(mark) not in trusted or _GLOSSARY_ENTRY.match(caption, mark.end))
        else mark
        for mark in marks
    ]


def _run(candidates: list[Mark], alphabet: str) -> list[Mark]:
    """The marks of one case whose letters follow each other in the alphabet. A single letter may be missing."""
    sure = [mark for mark in candidates if mark.evidence > WEAK]
    weak = [mark for mark in candidates if mark.evidence <= WEAK]
    first = {letter: mark for mark in reversed(sure) for letter in mark.letters}
    opening = letters_of(mark for mark in sure if mark.opens and mark.evidence == STRONG)
    is_continued = len(opening) > 1 and opening[:2] in alphabet[2:] and opening[0] == min(first)  # from another page
    run: dict[str, Mark] = {}
    previous = first.get(alphabet[0])
    for letter in alphabet[alphabet.index(opening[0]) if is_continued else 1 :]:
        following = first.get(chr(ord(letter) + 1))
        if mark := first.get(letter) or run.get(letter) or _between(weak, letter, previous, following):
            run[letter] = previous = mark
            run |= {other: mark for other in mark.letters if mark.evidence <= WEAK and other not in run}
        elif not _bridges(previous, following):
            break
    if run and (head := first.get(alphabet[0]) or _first_mark(weak, alphabet[0], run[min(run)])):
        run[alphabet[0]] = head
    marks = set(run.values())
    if len(run) < 2 or not _is_convincing(marks):
        return []
    marks |= {mark for mark in sure if set(mark.letters) <= set(run)}
    return sorted(marks, key=lambda mark: (mark.start, mark.letters))


def _between(weak: list[Mark], letter: str, previous: Mark | None, following: Mark | None) -> Mark | None:
    """A weak mark between those of its neighbours in the alphabet. At the run's end it must be like the one before."""
    fitting = [
        mark
        for mark in weak
        if mark.letters[0] == letter
        and (not previous or previous.start <= mark.start)
        and (mark.start < following.start if following else mark.evidence and (not previous or _alike(mark, previous)))
    ]
    return max(fitting, key=lambda mark: (mark.opens, mark.style != "bare"), default=None)


def _first_mark(weak: list[Mark], letter: str, second: Mark) -> Mark | None:
    """`A` is also a word, so it is a mark only before a `B` that is like it or sure. The nearest is the likeliest."""
    fitting = [mark for mark in weak if mark.letters[0] == letter and mark.start < second.start]
    if second.evidence <= WEAK:
        fitting = [mark for mark in fitting if _alike(mark, second)]
    elif second.style == "bracketed":
        fitting = [mark for mark in fitting if mark.style != "bare" and (mark.evidence or _alike(mark, second))]
    else:
        fitting = [mark for mark in fitting if mark.style != "bare" or mark.opens or _alike(mark, second)]
    return max(
        fitting, key=lambda mark: (mark.opens and (second.opens or mark.letters.islower()), mark.start), default=None
    )


def _bridges(previous: Mark | None, following: Mark | None) -> bool:
    """Whether the run goes on although the letter between these marks is missing."""
    if not previous or not following or following.style != previous.style or following.start < previous.start:
        return False
    return following.opens or (following.evidence == STRONG and not previous.opens)


def _alike(one: Mark, other: Mark) -> bool:
    return one.style == other.style or {one.style, other.style} == {"bracketed", "remark"}


def _is_convincing(marks: set[Mark]) -> bool:
    first, second = list(letters_of(marks).lower())[:2]
    if first != "a":
        return ord(second) == ord(first) + 1 and sum(mark.evidence == STRONG for mark in marks) > 1
    if any(mark.evidence > WEAK for mark in marks):
        return True
    # Bare capitals also name things, as in `isomer A melts before isomer B`.
    return len(marks) > (2 if any(mark.style == "bare" and mark.letters.isupper() for mark in marks) else 1)
