"""From the words and addresses of a rights statement to a licence. Where they differ, the stricter one holds."""

import re
from typing import NamedTuple

RESERVED = "all rights reserved"
ADDRESS = re.compile(
    r"creative-? ?commons\s?\.\s?org/\s?(?:licen[sc]es?/\s?(by(?:\s?-?\s?(?:n[cd]|sa))*)\b|"
    r"(?:publicdomain|licenses)/\s?zero)(?:\s?/\s?(\d\.\s?\d)(/[a-z]{2,3}(?=/))?)?",
    re.IGNORECASE,
)
_TERMS = r"attribution|by|non[\s–-]*commercial|no[n\s–-]*deriv\w*(?: works)?|share[\s–-]*alike|nc|nd|sa"
NAME = re.compile(
    rf"(?:creative\s?commons|(?-i:CC(?=[\s–-]*B[Yy]\b))|cc(?=-by\b))(?:\W{{0,3}}(?:{_TERMS}|cc|and|licen[sc]e|international|\d\.\d)\b)+",
    re.IGNORECASE,
)
DEDICATION = re.compile(r"\bCC0\b|creative commons (?:zero|public domain)", re.IGNORECASE)
WAIVER = re.compile(r"(?:public domain dedication|CC0)[^.]{0,20} waiver.{0,120}?applies to the data", re.IGNORECASE)
RESTRICTIONS = {
    "NC": r"non[\s–-]*commercial|(?<![a-z])(?:by)?nc(?:nd|sa)?\b",
    "ND": r"no[n\s–-]*deriv|(?<![a-z])(?:by)?(?:nc)?nd\b",
    "SA": r"share[\s–-]*alike|(?<![a-z])(?:by)?(?:nc)?sa\b",
}
NOT_FOR_PROFIT = re.compile(r"permits[^.]{0,60}non[\s–-]*commercial|not (?:be )?used for commercial", re.IGNORECASE)
BORROWED = re.compile(
    r"(?<!with )\bpermission (?:of|from|by|to|was|has)\b(?! the (?:patient|parent))|"
    r"\b(?:with|by) (?:the |kind )*permission\b(?! (?:of|from) the (?:patient|parent))|©|\bcopyright(?:ed)?\b|"
    r"\bcourtesy\b|\b(?:reprinted|reproduced) (?:\w+ )?from\b|all rights reserved",
    re.IGNORECASE,
)
_BORROWED_WORDS = ("permission", "©", "copyright", "courtesy", "reprinted", "reproduced", "reserved")
"""Each match of `BORROWED` has one of these, and they are found many times as fast."""


class Licence(NamedTuple):
    """A code as PubMed Central has them, such as `CC BY-NC`, or `all rights reserved`. Blank is unknown."""

    code: str = ""
    url: str = ""


def licence_in(statement: str) -> Licence:
    """The licence that a statement grants. A waiver for the article's data grants nothing for its figures."""
    statement = " ".join(statement.split())
    addresses = list(ADDRESS.finditer(statement))
    names = [match[0] for match in NAME.finditer(statement) if re.search(r"(?i)attribution|\bby\b|ccby", match[0])]
    if grants := " ".join([*(match[1] for match in addresses if match[1]), *names]):
        code = _code(grants + " nc" * bool(NOT_FOR_PROFIT.search(statement)))
    elif (addresses or DEDICATION.search(statement)) and not WAIVER.search(statement):
        code = "CC0"
    else:
        return Licence(RESERVED if RESERVED in statement.lower() else "")
    same = [match for match in addresses if (_code(match[1]) if match[1] else "CC0") == code and match[2]]
    way = "publicdomain/zero" if code == "CC0" else f"licenses/{code[3:].lower()}"
    version = same and same[0][2].replace(" ", "") + (same[0][3] or "")
    return Licence(code, f"https://creativecommons.org/{way}/{version}/" if same else "")


def _code(grants: str) -> str:
    terms = [term for term, pattern in RESTRICTIONS.items() if re.search(pattern, grants, re.IGNORECASE)]
    return "-".join(["CC BY", *(term for term in terms if term != "SA" or "ND" not in terms)])


def stricter(first: Licence, second: Licence) -> Licence:
    """What both allow."""
    codes = first.code, second.code
    if not all(code.startswith("CC") for code in codes):
        return min(first, second, key=lambda licence: (licence.code != RESERVED, licence.code.startswith("CC")))
    code = "CC0" if codes == ("CC0", "CC0") else _code(" ".join(codes))
    return max((own for own in (first, second, Licence(code)) if own.code == code), key=lambda own: bool(own.url))


def of_figure(article: Licence, credit: str) -> Licence:
    """A figure is not under the article's licence alone if its `credit` says that it is borrowed, or names another."""
    lower = credit.lower()
    may_name = "commons" in lower or "reserved" in lower or re.search(r"cc(?<!\wcc)", lower)
    own = licence_in(credit) if may_name else Licence()
    is_borrowed = any(word in lower for word in _BORROWED_WORDS) and BORROWED.search(credit)
    return stricter(article, own) if own.code or is_borrowed else article
