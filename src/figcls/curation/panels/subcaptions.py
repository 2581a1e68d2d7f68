"""Share a compound figure's caption out among its panels, sentence by sentence."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from figcls.curation.panels.caption_marks import SHORTENED, Mark, asides, find_marks, letters_of

LONGEST_CAPTION = 20_000
"""In characters. A longer text is no caption, and is not read."""
LONGEST_ITEM = 12
"""In words. Shorter texts are items of a list, which share the rest of their sentence. Longer ones are clauses."""

_SENTENCE_END = re.compile(rf"{SHORTENED}|(?P<stop>[.?!][)”\"]?) +(?=[A-Z\d*#†‡§(\[]|[a-z]+[A-Z])")
_GLOSSARY = re.compile(
    r"(?i:abbreviations|reproduced|adapted from|reprinted|permission|copyright|\bdoi\b|see also|online)|"
    r"^[\w.-]{1,8} ?[,:=] [^;]{2,60}; [\w.-]{1,8} ?[,:=] "
)
"""A sentence that is always about the whole figure: it explains abbreviations or gives the source."""
_NOTE = re.compile(
    r"(?i:\b(?:scale|bars?\b|magnification|asterisks?|statistic|significan(?:ce|t diff)|means? ?[±+]|"
    r"(?:data|results|values) (?:are|were|is|represent|shown?)|representative of|(?:independent|separate) exp))|"
    rf"^\W*[Pp] ?[<=≤]|[*#†] ?,? ?[Pp] ?[<=≤]|^[A-Z]{{1,6}} ?[,:=] |{_GLOSSARY.pattern}"
)
"""A sentence that may be: it gives the scale or the statistics."""
_AFTER_LIST = re.compile(
    r"(?:view|section|image|plane|aspect|scan|projection|slice|cell|level|assay|group|sample|tissue)s\b|views?\b|were$"
)
"""A word that all items of a list share, as in `(A) dorsal and (B) ventral views`."""
_WORD = re.compile(r"\(?\w\S*")
_JOINT = re.compile(r"[,;] (?:and |while |whereas |but )?| (?:and|while|whereas|but) ")
_CITES = re.compile(r"(?i)\b(?:in|of|from|to|with|for|see|as|than|on|versus|vs\.?|panels?) $")
_CAPITAL = re.compile(r":? ?[A-Z]")
_ABOUT = re.compile(r"(?:In|For) ")
_JOINT_BEFORE = re.compile(r"(?:[,;:]|\b(?:and|or|of|in|for|with|by|from|shows?|showing|versus|vs\.?)) *$")
_JOINT_AFTER = re.compile(r" *(?:[,;.)]|$|(?:and|or|versus|vs)\b)")
_LOOSE_START = re.compile(r"^(?:[\s,;:.)–—]|- |(?:and|or|but|while|whereas)\b(?![-/]))+")
_LOOSE_END = re.compile(r"(?:[\s,;(]|\b(?:and|or|while|whereas)){1,8}$")
_ITEM_START = re.compile(r"(?i)(?:[:;,]|\b(?:of|in|for|with|by|from|on|at|to|against|shows?|showing|after|between)) ")

Span = tuple[int, int]
Part = tuple[str, Span]
"""A piece of a sentence, with the letters of the panels that it describes."""


@dataclass
class _Sentence:
    start: int
    end: int
    marks: list[Mark]
    parts: list[Part] = field(default_factory=list)


def split_caption(caption: str, bold: Sequence[tuple[int, int]] = ()) -> dict[str, str]:
    """Split the caption of a compound figure into a sub-caption for each panel.

    A sub-caption holds the panel's own text, and the opening and closing sentences that are about the whole figure.
    The keys are the letters as they are printed, in alphabetical order. A letter whose text cannot be told from the
    others' is left out, and a caption that names no panels gives `{}`.

    Args:
        caption: The caption as plain text, without its label, such as `Figure 2`.
        bold: The start and end of each stretch of `caption` that is in bold type, if that is known. It tells the
            letter in `A Liver` from the word in `A liver`.

    Example:
        >>> figcls.split_caption("Liver. (A) CT. (B) MRI.")
        {'A': 'Liver. CT.', 'B': 'Liver. MRI.'}
        >>> figcls.split_caption("Skull in dorsal (a) and ventral (b) views. Scale bar, 1 cm.")["b"]
        'Skull in ventral views. Scale bar, 1 cm.'
        >>> figcls.split_caption("A 45-year-old man who lacked vitamin B.")
        {}
    """
    caption = _with_plain_spaces(caption)
    marks = find_marks(caption, bold)
    if not marks:
        return {}
    sentences, letters = _sentences(caption, marks), letters_of(marks)
    _drop_cross_references(caption, sentences)
    described = _share_out(caption, sentences, letters)
    texts = {letter: " ".join(filter(None, (_text(caption, s, letter) for s in sentences))) for letter in letters}
    return {letter: text for letter, text in texts.items() if text and letter in described}


def named_letters(caption: str, bold: Sequence[tuple[int, int]] = ()) -> list[str]:
    """The letters of the panels that a caption names, in alphabetical order, even those without a sub-caption."""
    return list(letters_of(find_marks(_with_plain_spaces(caption), bold)))


def _with_plain_spaces(caption: str) -> str:
    """Every character keeps its place, as the bold spans count on that."""
    return re.sub(r"\s", " ", caption) if len(caption) <= LONGEST_CAPTION else ""


def _sentences(caption: str, marks: list[Mark]) -> list[_Sentence]:
    unbroken = {*asides(caption), *(place for mark in marks for place in range(mark.start + 1, mark.end + 1))}
    starts = {0, len(caption), *(mark.start for mark in marks if mark.opens)}
    for match in _SENTENCE_END.finditer(caption):
        if match["stop"] and match.end("stop") not in unbroken:
            starts.add(match.end())
    # The full stop is often missing before a mark, above all after the title. A capital behind the mark shows that.
    if opened := letters_of(mark for mark in marks if mark.opens):
        for mark in marks:
            is_new = mark.letters[0] not in opened and mark.style != "remark"
            if is_new and _CAPITAL.match(caption, mark.end) and not _JOINT_BEFORE.search(_before(caption, mark)):
                starts.add(mark.start)
    places = [mark.start - (mark.style == "remark") for mark in marks]
    return [
        _Sentence(start, end, marks[bisect_left(places, start) : bisect_left(places, end)])
        for start, end in pairwise(sorted(starts))
    ]


def _before(caption: str, mark: Mark) -> str:
    return caption[max(0, mark.start - 12) : mark.start]


def _head(caption: str, sentence: _Sentence) -> Mark | None:
    """The mark with which it opens, as in `(A) Liver` and `In (A), the liver`."""
    if not sentence.marks:
        return None
    mark = sentence.marks[0]
    return mark if mark.start == sentence.start or _ABOUT.fullmatch(caption, sentence.start, mark.start) else None


def _drop_cross_references(caption: str, sentences: list[_Sentence]) -> None:
    """A mark in another panel's text, as in `(B) The same cells as in (A)`, stays a part of that text."""
    headed = set(letters_of(head for sentence in sentences if (head := _head(caption, sentence))))
    section, seen = set[str](), set[str]()
    for sentence in sentences:
        kept = [head] if (head := _head(caption, sentence)) else []
        if head:
            section = set(head.letters)
            seen |= section
        is_note = not head and _is_note(caption, sentence)
        # Without sections, `The arrow in (a) shows a cyst` is about that panel.
        is_about = not section and set(letters_of(sentence.marks)) <= seen
        for mark in sentence.marks[len(kept) :]:
            letters, before = set(mark.letters), _before(caption, mark)
            is_cited = bool(_CITES.search(before)) and letters <= seen | headed
            is_aside = bool(section) and letters <= headed and not (is_note or before.endswith(("; ", "; and ")))
            if is_about or letters < section or not (is_cited or is_aside):
                kept.append(mark)
                seen |= letters
        sentence.marks = kept


def _is_note(caption: str, sentence: _Sentence) -> bool:
    return _NOTE.search(caption[sentence.start : sentence.end]) is not None


def _share_out(caption: str, sentences: list[_Sentence], letters: str) -> set[str]:
    """Fill in the parts of the sentences, and give the letters that have some text of their own."""
    marked = [index for index, sentence in enumerate(sentences) if sentence.marks]
    closing = _closing(caption, sentences, marked)
    owners, section, described = letters, "", set[str]()
    for index, sentence in enumerate(sentences):
        if sentence.marks:
            head = _head(caption, sentence)
            section = head.letters if head else section
            sentence.parts, owners = _parts(caption, sentence)
            if not head and set(owners) <= set(section):
                owners = section
        else:
            sentence.parts = [(letters if index >= closing else owners, (sentence.start, sentence.end))]
        if marked[0] <= index < closing or sentence.marks:
            described.update(*(own for own, span in sentence.parts if _words(caption, span)))
    return described


def _closing(caption: str, sentences: list[_Sentence], marked: list[int]) -> int:
    """The index of the first sentence after the last panel's own text."""
    last, rest = sentences[marked[-1]], range(marked[-1] + 1, len(sentences))
    if not _head(caption, last) and not _leads(caption, last.marks):
        return rest.start
    between = [sentence for sentence in sentences[marked[0] : marked[-1]] if not sentence.marks]
    # If the other panels have notes of their own, so has the last.
    shared = _GLOSSARY if any(_is_note(caption, sentence) for sentence in between) else _NOTE
    return next((i for i in rest if shared.search(caption[sentences[i].start : sentences[i].end])), rest.stop)


def _leads(caption: str, marks: list[Mark]) -> bool:
    """Whether marks stand before their text, as in `of (A) liver and (B) lung`, and not after it."""
    if marks[1:] and all(_before(caption, mark).rstrip().endswith(":") for mark in marks):
        return False  # as in `front: A, side: B`
    votes = 0
    for mark in marks:
        if mark.style == "bracketed":
            votes += bool(_JOINT_BEFORE.search(_before(caption, mark)) or _CAPITAL.match(caption, mark.end))
            votes -= bool(_JOINT_AFTER.match(caption, mark.end))
        else:
            votes += -1 if mark.style == "remark" else 1
    return votes > 0


def _parts(caption: str, sentence: _Sentence) -> tuple[list[Part], str]:
    """The parts of a sentence that has marks, and the letters that the next sentence goes on about."""
    head, everyone = _head(caption, sentence), letters_of(sentence.marks)
    marks, start = (sentence.marks[1:], head.end) if head else (sentence.marks, sentence.start)
    gaps = list(zip([start, *(m.end for m in marks)], [*(m.start for m in marks), sentence.end], strict=True))
    if not marks:
        return [(everyone, gaps[0])], everyone
    if not head and not marks[1:] and _CITES.search(_before(caption, marks[0])):
        return [(everyone, (start, sentence.end))], everyone  # `as is seen in (b)` needs its letter
    letters, opening = [mark.letters for mark in marks], head.letters if head else ""
    if not _leads(caption, marks):
        return _trailing(caption, letters, gaps, opening), everyone
    is_sentence = _CAPITAL.match(caption, marks[-1].end) and head and letters[-1] not in opening
    return _leading(caption, letters, gaps, opening), letters[-1] if is_sentence else everyone


def _leading(caption: str, letters: list[str], gaps: list[Span], head: str) -> list[Part]:
    """The parts of a sentence like `Skull in (A) dorsal and (B) ventral views`. `gaps` lie around its marks."""
    everyone, (start, end) = head + "".join(letters), gaps[0]
    # In `(A) Gel, and spectra of (B) iron and (C) zinc`, the head's text ends before the list is introduced.
    joints = list(_JOINT.finditer(caption, start, end)) if head and _CITES.search(caption[start:end]) else []
    cut = joints[-1].start() if joints and letters[0] not in head else end
    parts = [(head or everyone, (start, cut)), ("".join(letters), (cut, end)), *zip(letters, gaps[1:], strict=True)]
    (start, end), length = gaps[-1], len(_words(caption, gaps[-2]))
    for word in _words(caption, gaps[-1])[length : length + 2] if 0 < length <= 3 and (head or letters[1:]) else ():
        if _AFTER_LIST.match(word[0]) or (not head and _ITEM_START.match(f"{word[0]} ")):
            return [*parts[:-1], (letters[-1], (start, word.start())), (everyone, (word.start(), end))]
    return parts


def _trailing(caption: str, letters: list[str], gaps: list[Span], head: str) -> list[Part]:
    """The parts of a sentence like `Skull in dorsal (A) and ventral (B) views`. `gaps` lie around its marks."""
    everyone, parts = head + "".join(letters), list[Part]()
    is_list = True
    for previous, own, (start, end) in zip(letters, letters[1:], gaps[1:], strict=False):
        # In `CT (A) shows a mass, and MRI (B) a cyst`, a panel's text goes on behind its mark.
        joints = [] if _JOINT_AFTER.match(caption, start) else list(_JOINT.finditer(caption, start, end))
        cut = joints[-1].start() if joints else start
        parts += [(previous, (start, cut)), (own, (cut, end))]
        is_list = len(_words(caption, (start, end))) <= LONGEST_ITEM and len(_words(caption, (start, cut))) < 3
    start, end = gaps[0]
    length = len(_words(caption, parts[1][1])) if parts else 0
    cut = _first_item(caption, gaps[0], length) if 0 < length <= LONGEST_ITEM else start
    first = [(everyone, (start, cut)), (letters[0] + head * (cut == start), (cut, end))]
    return [*first, *parts, (everyone if is_list else letters[-1], gaps[-1])]


def _first_item(caption: str, span: Span, length: int) -> int:
    """Where the first item of a list starts, given the number of words in the second. They are of like length."""
    starts = [span[0], *(match.end() for match in _ITEM_START.finditer(caption, *span))]
    return min(starts[-8:], key=lambda start: abs(len(_words(caption, (start, span[1]))) - length))


def _words(caption: str, span: Span) -> list[re.Match[str]]:
    return [word for word in _WORD.finditer(caption, *span) if word[0] not in ("and", "or")]


def _text(caption: str, sentence: _Sentence, letter: str) -> str:
    """What the sentence says of one panel."""
    pieces = [caption[start:end] for letters, (start, end) in sentence.parts if letter in letters]
    text = " ".join(" ".join(_LOOSE_END.sub("", _LOOSE_START.sub("", piece)) for piece in pieces).split()).rstrip(":")
    return text + "." if text and not re.search(r"[.?!][)\]”\"]?$", text) else text
