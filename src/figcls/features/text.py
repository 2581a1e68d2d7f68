"""Bags of words from captions and full texts (section 2.1 of the paper)."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

import numpy as np
import Stemmer
import torch
from torch import Tensor

from figcls.features.base import Extractor
from figcls.registry import register

STOP_WORDS = frozenset(
    """a about above after again against all am an and any are as at be because been before being below between both
    but by cannot could did do does doing down during each few for from further had has have having he her here hers
    herself him himself his how i if in into is it its itself me more most my myself no nor not of off on once only or
    other ought our ours ourselves out over own same she should so some such than that the their theirs them themselves
    then there these they this those through to too under until up very was we were what when where which while who
    whom why with would you your yours yourself yourselves""".split()  # noqa: SIM905
)
NOT_LETTERS = re.compile(r"[\W\d_]+")
_porter = Stemmer.Stemmer("porter")


@lru_cache(maxsize=2**18)
def _stem(token: str) -> str:
    """Numbers and punctuation vanish without a gap, as in R's `tm`: "45-year-old" is "yearold"."""
    word = NOT_LETTERS.sub("", token)
    return "" if word in STOP_WORDS else _porter.stemWord(word)


def stems(text: str) -> list[str]:
    """The Porter stems of a text's words, in lower case and without numbers, punctuation and stop words."""
    return list(filter(None, map(_stem, unicodedata.normalize("NFKC", text).lower().split())))


@register("words")
class Words(Extractor):
    """B strings -> sparse (B, vocabulary) counts of stems. A text that many panels share is tokenised once."""

    reads = "caption"
    vocabulary: Tensor

    def __init__(self, field: Literal["caption", "fulltext"] = "caption", most: int = 200_000) -> None:
        """The vocabulary is the `most` terms that occur in the most training texts."""
        super().__init__()
        self.reads = field
        self.most = most
        self.register_buffer("vocabulary", torch.empty(0, dtype=torch.uint8))  # UTF-8, one term a line
        self._columns: dict[str, int] | None = None

    def tokenise(self, text: str) -> list[str]:
        return stems(text)

    @property
    def terms(self) -> list[str]:
        """The term of each column."""
        return self.vocabulary.cpu().numpy().tobytes().decode().split("\n")

    def prepare(self, inputs: Sequence[str]) -> None:
        texts = Counter(term for text in set(inputs) for term in set(self.tokenise(text)))
        kept = sorted(texts, key=lambda term: (-texts[term], term))[: self.most]
        self.vocabulary = self.vocabulary.new_tensor(list("\n".join(sorted(kept)).encode()))
        self._columns = None

    def forward(self, texts: Sequence[str]) -> Tensor:
        if self._columns is None:
            self._columns = {term: column for column, term in enumerate(self.terms)}
        counted = {text: self._count(text, self._columns) for text in set(texts)}
        columns, counts = np.concatenate([counted[text] for text in texts], axis=1)
        rows = np.repeat(np.arange(len(texts)), [counted[text].shape[1] for text in texts])
        return torch.sparse_coo_tensor(
            torch.from_numpy(np.stack([rows, columns])),
            torch.from_numpy(counts).float(),
            (len(texts), len(self._columns)),
            device=self.vocabulary.device,
            is_coalesced=True,
            check_invariants=False,
        )

    def _count(self, text: str, columns: dict[str, int]) -> np.ndarray:
        """(2, distinct known terms): their columns in ascending order, and their counts."""
        known = [column for column in map(columns.get, self.tokenise(text)) if column is not None]
        return np.stack(np.unique(np.array(known, dtype=np.int64), return_counts=True))
