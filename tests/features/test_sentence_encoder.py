import json

import pytest
import torch
import torch.nn.functional as F
from support import save_random_bert

from figcls import features
from figcls.data.figure import Figure
from figcls.engine.engine import Engine
from figcls.errors import FigclsError
from figcls.features.feature_set import FeatureSet


def test_it_is_the_mean_over_the_tokens_of_transformers_bert(tmp_path):
    transformers = pytest.importorskip("transformers")
    folder, texts = save_random_bert(tmp_path), ["a long text " * 900, "Cab"]
    shape = json.loads((folder / "config.json").read_bytes())
    torch.manual_seed(0)
    config = transformers.BertConfig(**shape | {"num_hidden_layers": 2, "initializer_range": 0.5})
    bert = transformers.BertModel(config).eval()
    bert.save_pretrained(folder)

    rows = features.create("meaning", name=str(folder))([*texts, " "])
    expected = bert(torch.tensor([[3, 1, 2]])).last_hidden_state.mean(1)
    torch.testing.assert_close(rows[1:2], F.normalize(expected), atol=1e-4, rtol=0)
    assert rows[0].isfinite().all() and not rows[2].any()


def test_each_distinct_text_is_encoded_once_and_then_cached(tiny_bert):
    feature_set, seen = FeatureSet({"a": {"extractor": {"kind": "meaning", "name": str(tiny_bert)}}}), []
    feature_set.extractors["a"].register_forward_pre_hook(lambda _, inputs: seen.extend(inputs[0]))
    figures = [Figure("", fulltext=text) for text in ("one article", "another", "one article")]
    first, second = (Engine(feature_set).extract(figures).blocks["a"] for _ in range(2))
    assert seen == ["one article", "another"]
    assert torch.equal(first, second) and torch.equal(first[0], first[2]) and not torch.equal(first[0], first[1])


def test_missing_files_show_the_way_out(tmp_path):
    with pytest.raises(FigclsError, match=r"features\.meaning=null"):
        features.create("meaning", name=str(tmp_path))


def test_a_row_does_not_depend_on_its_batch(tiny_bert):
    meaning, texts = features.create("meaning", name=str(tiny_bert)), ["cab", "liver", "", "gel", "x" * 500, "y" * 300]
    torch.testing.assert_close(meaning(texts), torch.cat([meaning([text]) for text in texts]), atol=1e-5, rtol=0)
