"""What a PDF says of itself: its title, authors, DOI, year and licence."""

import html
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import takewhile

from figcls.documents.licences import RESERVED, Licence, licence_in
from figcls.documents.pdf.prose import Prose, paragraphs
from figcls.documents.pdf.text import Line, Page

DOI = re.compile(r"\b10\.\d{4,9}/ ?[^\s\"<>,;|]+")
PART_OF_DOI = re.compile(r"(?:\.[gts]\d{3}|(?<=eLife\.\d{5})\.\d{3}|/(?:full|abstract|-/DC\w+|fig-\d+|table-\d+))$")
"""What turns an article's DOI into that of a figure or page."""
REPOSITORIES = ("10.17605/", "10.5281/", "10.5061/", "10.6084/", "10.13039/")
"""The prefixes of OSF, Zenodo, Dryad, Figshare and the register of funders, whose DOIs a first page may cite."""
SELF_CITATION = re.compile(r"(?:doi:\S+ )?(?:Cite this article|How to cite|Citation:).{0,500}")
YEAR = r"\D{0,40}?(?:\d{1,2}\b\D{1,14}){0,2}((?:19|20)\d\d)\b"
LICENCE_WORDS = re.compile(r"(?i)creative-? ?commons|CC[ -]?BY\b|\bCC0\b")
ITSELF = re.compile(
    r"(?i)open[ -]access|this (?:article|work|paper|is an|version|preprint|manuscript)|"
    r"©|copyright|\bauthor ?\(s\)|the authors?\b"
)
"""A statement of rights has one of these. A remark on the licence of some data or software has not."""
NAME = re.compile(r"(?:[^\W\d_a-z][\w'’.-]* ?|(?:d[aeiu]|d[eo][lnrs]|v[ao]n|la|bin|al) ){2,6}")
GENRE = re.compile(r"^(?i:(?:research|review|original) (?:article|paper)|case report|clinical study) (?=[A-Z])")
DEGREES = re.compile(r"\b(?:MD|PhD|MSc?|MPH|BSc?|MBBS|RN|DDS|MM|MB|Prof|Dr)[a-z]?\b\.?")


def title_and_authors(page: Page, prose: Prose, metadata: Mapping[str, str]) -> tuple[str, str]:
    """The file's own title if it is printed on the page, or else the largest words there. The authors follow it."""
    blocks = paragraphs([line for line in page.upright if line.box[1] < 0.7 * page.size[1]])
    texts = [prose.text(line.text for line in block) for block in blocks]
    stated = " ".join(html.unescape(metadata.get("Title", "")).split())
    wordy = [index for index, text in enumerate(texts) if len(re.findall(r"[^\W\d]{2,}", text)) > 3]
    named = [index for index in wordy if len(stated) > 15 and _letters(texts[index]).startswith(_letters(stated)[:40])]
    journal = _letters(" ".join(line.text for line in page.lines if line.furniture) + metadata.get("Subject", "")[:60])
    wordy = [index for index in wordy if _letters(texts[index]) not in journal and len(texts[index]) < 400] or wordy
    best = max(named or wordy, key=lambda index: blocks[index][0].style.size, default=None)
    if best is None or (not named and blocks[best][0].style.size <= prose.size and not blocks[best][0].style.bold):
        return "", ""
    below = sorted((block for block in blocks if block[0].box[1] > blocks[best][-1].box[1]), key=lambda b: b[0].box[1])
    return GENRE.sub("", texts[best]).rstrip("*†☆ "), next(
        filter(None, (_names(block, prose) for block in below[:4])), ""
    )


def _names(block: Sequence[Line], prose: Prose) -> str:
    """The names in a byline, less their degrees and the marks of their affiliations. Blank if it is no byline."""
    text = prose.text(line.text for line in block if line.style.size > block[0].style.size - 0.4)
    text = re.sub(r"(?<![\w-])[a-z](?![\w'’])|\bID\b|[^\w\s,;&·•.'’-]|\d", " ", DEGREES.sub(",", text))
    parts = [" ".join(part.split()) for part in re.split(r"[,;&·•]|\band\b", text)]
    parts = [part for part in parts if len(part) > 2]
    names = list(takewhile(NAME.fullmatch, parts))
    is_address = re.search(
        r"Universit|Department|Institut|Hospital|Article|Journal|Access|(?i:\bby$)", " ".join(names[:1])
    )
    return "; ".join(names) if len(names) > len(parts) / 2 and not is_address else ""


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()


def find_doi(pages: Sequence[Page], prose: Prose, metadata: Mapping[str, str]) -> str:
    """The commonest one in the metadata, on the first page and in the running heads. The references have others."""
    lines = [line.text for page in pages for line in page.lines if line.furniture or not page.index]
    text = prose.text([*metadata.values(), *lines]).replace("/ ", "/")
    if not DOI.search(text):
        text = " ".join(SELF_CITATION.findall(prose.text(line.text for page in pages[-2:] for line in page.lines)))
    found = (PART_OF_DOI.sub("", re.sub(r"[.:\]]+$|(?<!\()\)[.]?$", "", match[0])) for match in DOI.finditer(text))
    counts = Counter(doi for doi in found if re.search(r"/.*\d", doi) and not doi.startswith(REPOSITORIES))
    whole = [
        doi for doi in counts if not any(other != doi and other.startswith(doi) and doi[-1] in "-." for other in counts)
    ]
    return max(whole, key=counts.__getitem__, default="")


def find_year(text: str) -> str:
    """Of publication, or else of the copyright or acceptance."""
    words = r"\bPublished\b", r"©|\bCopyright\b", r"\b(?:Available online|posted)\b", r"\bAccepted\b"
    return next((match[1] for word in words if (match := re.search(f"(?i:{word}){YEAR}", text))), "")


def find_licence(text: str) -> Licence:
    """From all the statements that the article makes of its own rights."""
    around = (text[max(0, match.start() - 200) : match.end() + 300] for match in LICENCE_WORDS.finditer(text))
    licence = licence_in(" ¶ ".join(statement for statement in around if ITSELF.search(statement[:260])))
    return licence if licence.code else Licence(RESERVED if RESERVED in text.lower() else "")
