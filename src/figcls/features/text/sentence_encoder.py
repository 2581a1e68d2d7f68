"""What a text is about, from a small pretrained sentence encoder. Unlike word counts, it carries over to new words."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor, nn

from figcls.errors import FigclsError
from figcls.features.base import Extractor

SHAPE = ("vocab_size", "hidden_size", "num_hidden_layers", "num_attention_heads", "intermediate_size")
BERT_NAMES = {  # torch's name for each part of a layer, and BERT's
    "self_attn.out_proj": "attention.output.dense",
    "norm1": "attention.output.LayerNorm",
    "linear1": "intermediate.dense",
    "linear2": "output.dense",
    "norm2": "output.LayerNorm",
}


class SentenceEncoder(Extractor):
    """B strings -> (B, width) unit vectors: a BERT encoder's mean over each text's first `tokens`. No text gives zeros.

    `name` is a Hugging Face repository, or a folder, with `config.json`, `tokenizer.json` and `model.safetensors`.
    """

    reads: Literal["caption", "fulltext"] = "fulltext"
    tokenizer: Tensor

    def __init__(
        self,
        name: str = "sentence-transformers/all-MiniLM-L6-v2",
        field: Literal["caption", "fulltext"] = "fulltext",
        tokens: int = 128,
        pretrained: bool = True,
        shape: list[int] | None = None,
    ) -> None:
        super().__init__()
        config, tokenizer, weights = _fetch(name) if pretrained else ({}, b"", {})
        self.reads, self.tokens, self.shape = field, tokens, shape or [config[key] for key in SHAPE]
        words, width, depth, heads, hidden = self.shape
        self.words = nn.Embedding(words, width)
        self.positions = nn.Parameter(torch.zeros(tokens, width))
        self.layers = nn.Sequential(
            nn.LayerNorm(width, eps=1e-12),
            *(nn.TransformerEncoderLayer(width, heads, hidden, 0, "gelu", 1e-12, True) for _ in range(depth)),
        )
        self.register_buffer("tokenizer", torch.tensor(bytearray(tokenizer), dtype=torch.uint8))
        self._tokenizer: Any = None
        if pretrained:
            self.load_state_dict(self.state_dict() | _renamed(weights, depth, tokens))

    def saved_spec(self) -> dict[str, Any]:
        return self.spec | {"name": Path(self.spec["name"]).name, "pretrained": False, "shape": self.shape}

    @torch.no_grad()
    def forward(self, texts: Sequence[str]) -> Tensor:
        if self._tokenizer is None:
            from tokenizers import Tokenizer

            saved = json.loads(self.tokenizer.cpu().numpy().tobytes())
            self._tokenizer = Tokenizer.from_str(json.dumps(saved | {"padding": None, "truncation": None}))
        by_length: dict[int, dict[int, list[int]]] = defaultdict(dict)  # a batch of one length needs no padding
        for row, text in enumerate(texts):
            if text.strip():
                *start, end = self._tokenizer.encode(text[: 20 * self.tokens].encode(errors="replace").decode()).ids
                ids = [*start[: self.tokens - 1], end]
                by_length[len(ids)][row] = ids
        rows = self.positions.new_zeros(len(texts), self.positions.shape[1])
        for length, batch in by_length.items():
            words = self.words(torch.tensor(list(batch.values()), device=rows.device))
            rows[list(batch)] = self.layers(words + self.positions[:length]).mean(1)
        return F.normalize(rows)


def _fetch(name: str) -> tuple[dict[str, Any], bytes, dict[str, Tensor]]:
    from huggingface_hub import hf_hub_download

    folder = Path(name).expanduser()
    try:
        config, tokenizer, weights = (
            folder / file if folder.is_dir() else Path(hf_hub_download(name, file))
            for file in ("config.json", "tokenizer.json", "model.safetensors")
        )
        loaded = json.loads(config.read_bytes()), tokenizer.read_bytes(), load_file(weights)
    except Exception as error:
        raise FigclsError(
            f"Could not load the text encoder {name}: {str(error).splitlines()[0]}\n"
            "Give a folder with its files, as text_encoder=path/to/folder, or do without it: features.meaning=null."
        ) from error
    if "embeddings.token_type_embeddings.weight" not in loaded[2] or loaded[0].get("model_type") != "bert":
        raise FigclsError(f"The text encoder {name} is not a plain BERT model, which is the only kind supported.")
    return loaded


def _renamed(bert: dict[str, Tensor], depth: int, tokens: int) -> dict[str, Tensor]:
    positions = bert["embeddings.position_embeddings.weight"][:tokens]
    state = {
        "words.weight": bert["embeddings.word_embeddings.weight"],
        "positions": positions + bert["embeddings.token_type_embeddings.weight"][0],
    }
    for kind in ("weight", "bias"):
        state[f"layers.0.{kind}"] = bert[f"embeddings.LayerNorm.{kind}"]
        for layer in range(depth):
            ours, theirs = f"layers.{layer + 1}", f"encoder.layer.{layer}"
            attention = [bert[f"{theirs}.attention.self.{part}.{kind}"] for part in ("query", "key", "value")]
            state[f"{ours}.self_attn.in_proj_{kind}"] = torch.cat(attention)
            state |= {f"{ours}.{new}.{kind}": bert[f"{theirs}.{old}.{kind}"] for new, old in BERT_NAMES.items()}
    return state
