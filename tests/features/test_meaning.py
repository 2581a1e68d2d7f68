import pytest
import torch
import torch.nn.functional as F
from safetensors.torch import load_file

from figcls import features
from figcls.data.figure import Figure
from figcls.errors import FigclsError
from figcls.features.extraction import FeatureSet


def test_it_is_berts_mean_over_the_tokens(tiny_bert):
    weights = load_file(tiny_bert / "model.safetensors")

    def apply(function, x, name, *shape):
        return function(x, *shape, weights[f"{name}.weight"], weights[f"{name}.bias"])

    words, positions, types = (weights[f"embeddings.{n}_embeddings.weight"] for n in ("word", "position", "token_type"))
    x, layer = (
        apply(F.layer_norm, words[[3, 1, 2]] + positions[:3] + types[0], "embeddings.LayerNorm", [16]),
        "encoder.layer.0",
    )
    q, k, v = (
        apply(F.linear, x, f"{layer}.attention.self.{n}").view(3, 2, 8).transpose(0, 1)
        for n in ("query", "key", "value")
    )
    attended = ((q @ k.mT / 8**0.5).softmax(-1) @ v).transpose(0, 1).flatten(1)
    x = apply(
        F.layer_norm,
        x + apply(F.linear, attended, f"{layer}.attention.output.dense"),
        f"{layer}.attention.output.LayerNorm",
        [16],
    )
    hidden = F.gelu(apply(F.linear, x, f"{layer}.intermediate.dense"))
    x = apply(F.layer_norm, x + apply(F.linear, hidden, f"{layer}.output.dense"), f"{layer}.output.LayerNorm", [16])

    rows = features.create("meaning", name=str(tiny_bert))(["a long text " * 900, "Cab", " "])
    torch.testing.assert_close(rows[1], F.normalize(x.mean(0), dim=0), atol=1e-4, rtol=0)
    assert rows[0].isfinite().all() and not rows[2].any()


def test_each_distinct_text_is_encoded_once_and_then_cached(tiny_bert):
    feature_set, seen = FeatureSet({"a": {"extractor": {"kind": "meaning", "name": str(tiny_bert)}}}), []
    feature_set.extractors["a"].register_forward_pre_hook(lambda _, inputs: seen.extend(inputs[0]))
    figures = [Figure("", fulltext=text) for text in ("one article", "another", "one article")]
    first, second = (feature_set.extract(figures).blocks["a"] for _ in range(2))
    assert seen == ["one article", "another"]
    assert torch.equal(first, second) and torch.equal(first[0], first[2]) and not torch.equal(first[0], first[1])


def test_missing_files_show_the_way_out(tmp_path):
    with pytest.raises(FigclsError, match=r"features\.meaning=null"):
        features.create("meaning", name=str(tmp_path))


def test_a_row_does_not_depend_on_its_batch(tiny_bert):
    meaning, texts = features.create("meaning", name=str(tiny_bert)), ["cab", "liver", "", "gel", "x" * 500, "y" * 300]
    torch.testing.assert_close(meaning(texts), torch.cat([meaning([text]) for text in texts]), atol=1e-5, rtol=0)
