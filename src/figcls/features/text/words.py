"""Bags of words from captions and full texts (section 2.1 of the paper)."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import chain
from typing import Literal

import numpy as np
import Stemmer
import torch
from torch import Tensor

from figcls.features.base import Extractor
from figcls.features.text.lookup import MOST_TOKENS, Lookup
from figcls.runtime.sparse import from_rows, take_rows

STOP_WORDS = frozenset(
    """a about above after again against all am an and any are as at be because been before being below between both
    but by cannot could did do does doing down during each few for from further had has have having he her here hers
    herself him himself his how i if in into is it its itself me more most my myself no nor not of off on once only or
    other ought our ours ourselves out over own same she should so some such than that the their theirs them themselves
    then there these they this those through to too under until up very was we were what when where which while who
    whom why with would you your yours yourself yourselves""".split()  # noqa: SIM905
)
NOT_LETTERS = re.compile(r"[\W\d_]+")
WORD = re.compile(r"[^\W_]+")
_porter = Stemmer.Stemmer("porter", 0)  # its own cache would only repeat ours


def _stems_of(token: str, parted: bool) -> tuple[str, ...]:
    """Numbers and punctuation vanish without a gap, as in R's `tm`: "45-year-old" is "yearold".

    If `parted`, punctuation parts words, and digits stay in them: "T2-weighted" is "t2" and "weight".
    """
    if token.isalpha() and token.isascii():  # as most are
        stem = "" if token in STOP_WORDS else _porter.stemWord(token)
        return (stem,) if stem or (parted and token not in STOP_WORDS) else ()
    words = WORD.findall(token) if parted else [NOT_LETTERS.sub("", token)]
    found = _porter.stemWords([word for word in words if word not in STOP_WORDS and not word.isdigit()])
    return tuple(found if parted else filter(None, found))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def _columns_of(token: str, of_term: dict[str, int], parted: bool) -> list[int]:
    """Those of its known stems. It may still hold spaces that are not ASCII."""
    return [of_term[stem] for part in token.split() for stem in _stems_of(part, parted) if stem in of_term]


class Words(Extractor):
    """B strings -> sparse (B, vocabulary) counts of stems. A text that many panels share is tokenised once."""

    reads: Literal["caption", "fulltext"] = "caption"
    vocabulary: Tensor

    def __init__(
        self,
        field: Literal["caption", "fulltext"] = "caption",
        parted: bool = False,
        most: int = 200_000,
        most_a_text: int | None = None,
    ) -> None:
        """`parted` splits words at punctuation, where the paper deletes it.

        The vocabulary is the `most` terms that occur in the most training texts. Of one text, only the `most_a_text`
        commonest terms are counted.
        """
        super().__init__()
        self.reads = field
        self.parted, self.most, self.most_a_text = parted, most, most_a_text
        self.register_buffer("vocabulary", torch.empty(0, dtype=torch.uint8))  # UTF-8, one term a line
        self._lookup: Lookup | None = None
        self._width = 0

    @property
    def terms(self) -> list[str]:
        """The term of each column."""
        return self.vocabulary.cpu().numpy().tobytes().decode().split("\n")

    def prepare(self, inputs: Sequence[str]) -> None:
        stems_of, texts = lru_cache(MOST_TOKENS)(partial(_stems_of, parted=self.parted)), Counter[str]()
        for text in set(inputs):
            texts.update(set(chain.from_iterable(map(stems_of, set(_folded(text).split())))))
        kept = sorted(texts, key=lambda term: (-texts[term], term))[: self.most]
        self.vocabulary = self.vocabulary.new_tensor(list("\n".join(sorted(kept)).encode()))
        self._lookup = None

    def forward(self, texts: Sequence[str]) -> Tensor:
        if self._lookup is None:
            of_term = {term: column for column, term in enumerate(self.terms)}
            self._width, self._lookup = len(of_term), Lookup(partial(_columns_of, of_term=of_term, parted=self.parted))
        numbers = {text: number for number, text in enumerate(dict.fromkeys(texts))}
        counted = [self._count(self._lookup.find(_folded(text))) for text in numbers]
        columns, counts = torch.from_numpy(np.concatenate(counted, axis=1))
        distinct = from_rows(torch.tensor([row.shape[1] for row in counted]), columns, counts.float(), self._width)
        return take_rows(distinct, torch.tensor([numbers[text] for text in texts])).to(self.vocabulary.device)

    def _count(self, used: np.ndarray) -> np.ndarray:
        """(2, distinct known terms): their columns in ascending order, and their counts."""
        # One plain sort, by term and then by place, is several times as fast as `np.unique` with its indices.
        keys = np.sort(used.astype(np.int64) << 32 | np.arange(len(used)))
        terms = keys >> 32
        starts = np.flatnonzero(np.concatenate([terms[:1] >= 0, terms[1:] != terms[:-1]]))
        counted = np.array([terms[starts], np.append(starts[1:], len(keys))[: len(starts)] - starts])
        if self.most_a_text is None or len(starts) <= self.most_a_text:
            return counted
        ranks = (keys[starts] & 0xFFFFFFFF) - counted[1] * len(used)  # of equally common ones, the earlier
        return counted[:, ranks < np.partition(ranks, self.most_a_text)[self.most_a_text]]
