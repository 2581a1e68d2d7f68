"""Which licence a row has, and which licences `--licence` allows."""

import re
from functools import lru_cache

from figcls.documents.licences import ADDRESS, DEDICATION, NAME, RESERVED, Licence, licence_in, stricter
from figcls.errors import FigclsError

UNKNOWN, PUBLIC_DOMAIN = "unknown", "public domain"
COMMERCIAL = frozenset({"CC0", PUBLIC_DOMAIN, "CC BY", "CC BY-SA"})
NONCOMMERCIAL = COMMERCIAL | {"CC BY-NC", "CC BY-NC-SA"}
"""ND is in neither, because a panel that is cut from a figure may count as an adaptation."""
CC = NONCOMMERCIAL | {"CC BY-ND", "CC BY-NC-ND"}
SETS = {"any": CC | {RESERVED, UNKNOWN}, "commercial": COMMERCIAL, "noncommercial": NONCOMMERCIAL, "cc": CC}
HARMLESS = re.compile(r"https?|www|legalcode|deed(\.\w+)?|universal|unported|generic|licen[sc]e|[\W\d]", re.IGNORECASE)
"""What may stand beside a licence's name. Any other word could be a condition."""


@lru_cache(maxsize=1024)
def licence_code(cell: str, address: str = "") -> str:
    """A cell such as `cc-by-4.0` as one of the codes in `SETS`. Where the `address` is stricter, that holds."""
    text = " ".join(cell.upper().replace("_", "-").split())
    if text.lower() == PUBLIC_DOMAIN:
        return PUBLIC_DOMAIN
    if RESERVED in text.lower():
        return RESERVED
    rest = text
    for known in (ADDRESS, NAME, DEDICATION, HARMLESS):
        rest = known.sub("", rest)
    if rest or not (code := licence_in(text).code):
        return UNKNOWN
    return stricter(Licence(code), other).code if (other := licence_in(address)).code else code


def allowed_licences(wanted: str) -> frozenset[str]:
    allowed = frozenset[str]()
    for name in map(str.strip, wanted.split(",")):
        if (word := name.lower().replace("-", "")) in SETS:
            allowed |= SETS[word]
        elif (code := licence_code(name)) != UNKNOWN or word == UNKNOWN:
            allowed |= {code}
        else:
            raise FigclsError(
                f"There is no licence {name!r}. Give {', '.join(SETS)}, or licences such as 'CC0,CC BY,{UNKNOWN}'."
            )
    return allowed
