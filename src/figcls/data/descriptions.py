"""What is known of the ImageCLEF classes before any label: how each looks, and which words of a caption name it."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import yaml

from figcls.data.taxonomy import CLASS_NAMES


@cache
def descriptions() -> dict[str, dict[str, list[str]]]:
    """The `looks` and `words` of each code."""
    return yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())


def keyword_pattern(words: Iterable[str]) -> re.Pattern[str]:
    """Finds any of the words, in any case unless it has capitals. A * stands for any letters."""
    patterns = (
        re.escape(word).replace(r"\*", r"\w*").join(("(?i:" if word.islower() else "(?:", ")")) for word in words
    )
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b")


def codes_meant_by(name: str) -> list[str]:
    """The codes that a user's class is named after: `western_blot` is GGEL, `CT or MRI` is two, and `other` is none."""
    if name.upper() in CLASS_NAMES:
        return [name.upper()]
    plain = " ".join(re.split(r"[\W_]+", name.lower()))
    if re.search(r"\b(no|non|not|without)\b", plain):
        return []
    return [code for code, pattern in _name_patterns().items() if pattern.search(plain)]


@cache
def _name_patterns() -> dict[str, re.Pattern[str]]:
    """A class's name may be a plural, and is seldom typed with its capitals and hyphens."""
    words = {code: [CLASS_NAMES[code], *own["words"], *own.get("names", ())] for code, own in descriptions().items()}
    plain = {code: [" ".join(re.split(r"[^\w*]+", word.lower())) for word in own] for code, own in words.items()}
    return {code: keyword_pattern(word + s for word in own for s in ("", "s")) for code, own in plain.items()}
