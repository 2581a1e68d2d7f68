"""Which ImageCLEF classes a caption names in so many words."""

from collections.abc import Sequence
from typing import Any, Literal

import torch
from torch import Tensor

from figcls.data.captions import count_panels
from figcls.data.descriptions import descriptions, keyword_pattern
from figcls.features.base import Extractor


class Keywords(Extractor):
    """B captions -> two parts:

    - `named`: for each code, in sorted order, 1 if the caption has one of its words;
    - `others`: how many further panels share the caption.
    """

    reads: Literal["caption"] = "caption"

    def __init__(self, words: dict[str, list[str]] | None = None) -> None:
        super().__init__()
        self.words = words or {code: own["words"] for code, own in descriptions().items()}
        self.patterns = [keyword_pattern(self.words[code]) for code in sorted(self.words)]

    def parts(self) -> dict[str, slice]:
        return {"named": slice(0, -1), "others": slice(-1, None)}

    def saved_spec(self) -> dict[str, Any]:
        return self.spec | {"words": self.words}

    def forward(self, texts: Sequence[str]) -> Tensor:
        rows = [[*(bool(pattern.search(text)) for pattern in self.patterns), count_panels(text) - 1] for text in texts]
        return torch.tensor(rows).float()
