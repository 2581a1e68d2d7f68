"""Bags of words from captions and full texts (section 2.1 of the paper)."""

import re
import unicodedata
from array import array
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
MOST_TOKENS = 2**18
"""So many distinct tokens are remembered, each with its stems."""
_porter = Stemmer.Stemmer("porter")


def _stems_of(token: str, parted: bool) -> tuple[str, ...]:
    """Numbers and punctuation vanish without a gap, as in R's `tm`: "45-year-old" is "yearold".

    If `parted`, punctuation parts words, and digits stay in them: "T2-weighted" is "t2" and "weight".
    """
    words = WORD.findall(token) if parted else [NOT_LETTERS.sub("", token)]
    found = _porter.stemWords([word for word in words if word not in STOP_WORDS and not word.isdigit()])
    return tuple(found if parted else filter(None, found))


def _tokens(text: str) -> list[str]:
    return unicodedata.normalize("NFKC", text).lower().split()


class _Columns(dict[str, bytes]):
    """For each token, the columns of its known stems as packed int32, so that an article's are one `join` away."""

    def __init__(self, terms: list[str], parted: bool) -> None:
        self.of_term, self.parted = {term: column for column, term in enumerate(terms)}, parted

    def __missing__(self, token: str) -> bytes:
        if len(self) >= MOST_TOKENS:
            self.clear()
        known = [self.of_term[stem] for stem in _stems_of(token, self.parted) if stem in self.of_term]
        self[token] = packed = array("i", known).tobytes()
        return packed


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
        self._columns: _Columns | None = None

    @property
    def terms(self) -> list[str]:
        """The term of each column."""
        return self.vocabulary.cpu().numpy().tobytes().decode().split("\n")

    def prepare(self, inputs: Sequence[str]) -> None:
        stems_of, texts = lru_cache(MOST_TOKENS)(partial(_stems_of, parted=self.parted)), Counter[str]()
        for text in set(inputs):
            texts.update(set(chain.from_iterable(map(stems_of, set(_tokens(text))))))
        kept = sorted(texts, key=lambda term: (-texts[term], term))[: self.most]
        self.vocabulary = self.vocabulary.new_tensor(list("\n".join(sorted(kept)).encode()))
        self._columns = None

    def forward(self, texts: Sequence[str]) -> Tensor:
        if self._columns is None:
            self._columns = _Columns(self.terms, self.parted)
        numbers = {text: number for number, text in enumerate(dict.fromkeys(texts))}
        counted = [self._count(text, self._columns) for text in numbers]
        columns, counts = torch.from_numpy(np.concatenate(counted, axis=1))
        distinct = from_rows(
            torch.tensor([row.shape[1] for row in counted]), columns, counts.float(), len(self._columns.of_term)
        )
        return take_rows(distinct, torch.tensor([numbers[text] for text in texts])).to(self.vocabulary.device)

    def _count(self, text: str, columns: _Columns) -> np.ndarray:
        """(2, distinct known terms): their columns in ascending order, and their counts."""
        used = np.frombuffer(b"".join(map(columns.__getitem__, _tokens(text))), np.intc)
        terms, first, counts = np.unique(used, return_index=True, return_counts=True)
        commonest = np.argsort(first - counts * len(used))[: self.most_a_text]  # of equally common ones, the earlier
        return np.stack([terms, counts])[:, np.sort(commonest)]
