"""Figures' labels, such as `Fig. 2` and `Scheme 1`, and the sentences that cite them."""

import re
from collections import defaultdict
from collections.abc import Iterable

LABEL = re.compile(
    r"(?P<series>(?:supplement(?:ary|al)|suppl?\.|extended data|appendix) )?"
    r"(?P<kind>f ?i ?g(?: ?u ?r ?[ea])?|s ?c ?h ?e ?m ?e|abbildung|abb|chart|plate|graph|diagram)"
    r"\s*\.?\s*(?:no\.? ?|[:–-] ?)?(?P<bracket>\()?"
    r"(?P<number>(?-i:(?<=[A-Z] [A-Z] )\d \d(?= )|(?:EV|[A-Z])?\.?\d{1,3}(?:\.\d{1,2}(?=\W))?|[IVX]{1,4}\b))"
    r"(?!\d)(?(bracket)\))"
    r"(?P<part>\s?[–—-]\s?figure supplement \d+)?",
    re.IGNORECASE,
)
CITATION = re.compile(
    r"(?P<series>(?:supplement(?:ary|al)|suppl?\.|extended data|appendix) )?"
    r"\b(?P<kind>fig(?:ure)?|scheme)(?P<many>s?)\.? ?"
    r"(?P<numbers>S?\d+(?:[a-z]?(?:, ?|,? and | ?& ?| ?[–-] ?)(?:S?\d+|[a-z]\b))*)"
    r"(?P<part>[a-z]?[–—-]figure supplement \d+)?",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(
    r"([.?!])(?<!\b[Ff]ig\.)(?<!\b[Ff]igs\.)(?<!\bal\.)(?<!\b\w\.\w\.)(?<!\bvs\.)(?<!\bcf\.)(?<!\b[Ss]uppl\.)"
    r"\s+(?=[A-Z\ue000])"
)
LONGEST_MENTIONS = 5000  # characters


def label_key(label: str) -> str:
    """What is equal in `FIGURE 2.` and `Fig. 2`. It is blank for a label without a number."""
    match = LABEL.match(label.strip())
    return _key(match, match["number"]) if match else ""


def _key(match: re.Match[str], number: str) -> str:
    series, kind = (match["series"] or "")[:1].upper(), match["kind"][0].lower()
    part = re.sub(r"\D", "", match["part"] or "")
    return f"{kind}{series}{number.upper().removeprefix(series).replace(' ', '')}" + f"-{part}" * bool(part)


def sentences(text: str) -> list[str]:
    parts = [*_SENTENCE_END.split(text), ""]
    return [words + mark for words, mark in zip(parts[::2], parts[1::2], strict=True)]


def citing_sentences(text: str) -> dict[str, list[str]]:
    """For the key of each label, the sentences of `text` that cite it."""
    found = defaultdict(list)
    for sentence in (sentence for line in text.splitlines() for sentence in sentences(line)):
        for match in CITATION.finditer(sentence):
            numbers = re.findall(r"(?i)([–-]?) ?(S?)(\d{1,3})", match["numbers"])[: None if match["many"] else 1]
            for (_, _, before), (dash, series, number) in zip([numbers[0], *numbers], numbers, strict=False):
                for each in range(int(before if dash else number), int(number) + 1):
                    found[_key(match, f"{series}{each}")].append(sentence.strip())
    return found


def as_mentions(citing: Iterable[str]) -> str:
    """Each sentence once, and as many as fit into a cell that a person can still read."""
    text = ""
    for sentence in dict.fromkeys(citing):
        if len(text) + len(sentence) < LONGEST_MENTIONS:
            text += f" {sentence}"
    return text.lstrip()
