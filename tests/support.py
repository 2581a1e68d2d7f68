"""Ways to call figcls as its users do."""

import json
import string
import subprocess
import sys
from unittest import mock

import torch
from safetensors.torch import save_file

from figcls import commands
from figcls import train as train_module
from figcls.features.text.sentence_encoder import SHAPE
from figcls.runtime.console import log

SMALL = ["working_size=48", "folds=2", "features.bovw.extractor.words=64"]
"""Settings that make the experiments with visual words quick."""


def exit_code(main, arguments):
    with mock.patch.object(sys, "argv", ["figcls", *map(str, arguments)]):
        try:
            main()
        except SystemExit as stop:
            return stop.code or 0
        finally:
            log.handlers, log.propagate = [], True
    return 0


def figcls(*arguments):
    """Run a command in this process, and give its exit code."""
    return exit_code(commands.main, arguments)


def try_training(*overrides):
    return exit_code(train_module.main, overrides)


def train(out, *overrides):
    """Train in this process, and give the metrics."""
    assert try_training(f"out={out}", *overrides) == 0
    return read_metrics(out)


def read_metrics(run):
    return json.loads((run / "metrics.json").read_bytes())


def in_new_process(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, check=False, **options)


def save_random_network(name, folder):
    import timm
    from timm.models._hub import save_for_hf

    torch.manual_seed(0)
    network = timm.create_model(name)
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):  # untrained ones are the identity, or zero
            for tensor in (module.weight, module.running_var):
                torch.nn.init.uniform_(tensor, 0.5, 1.5)
            torch.nn.init.normal_(module.running_mean, std=0.1)
    save_for_hf(network, folder, safe_serialization=True)
    return folder


def save_random_bert(folder, width=16, hidden=24):
    """One layer, whose tokens are letters."""
    vocabulary = {token: index for index, token in enumerate(["[UNK]", *string.ascii_lowercase])}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "model": {"type": "BPE", "vocab": vocabulary, "merges": [], "unk_token": "[UNK]"},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    config = dict(zip(SHAPE, (len(vocabulary), width, 1, 2, hidden), strict=True)) | {"model_type": "bert"}
    (folder / "config.json").write_text(json.dumps(config))
    rows = {"word": len(vocabulary), "position": 128, "token_type": 2}
    shapes = {f"embeddings.{name}_embeddings": (count, width) for name, count in rows.items()}
    layer = dict.fromkeys(("attention.output.LayerNorm", "output.LayerNorm"), (width,))
    layer |= {f"attention.{part}": (width, width) for part in ("self.query", "self.key", "self.value", "output.dense")}
    layer |= {"intermediate.dense": (hidden, width), "output.dense": (width, hidden)}
    shapes |= {"embeddings.LayerNorm": (width,)} | {f"encoder.layer.0.{name}": shape for name, shape in layer.items()}
    torch.manual_seed(0)
    weights = {f"{name}.weight": torch.randn(shape) for name, shape in shapes.items()}
    weights |= {f"{name}.bias": torch.randn(shape[0]) for name, shape in shapes.items()}
    save_file(weights, folder / "model.safetensors")
    return folder


def clusters(rows=90, classes=3, width=6, spread=1.0, seed=0):
    """X, y and groups of three rows each, around one random centre a class."""
    generator = torch.Generator().manual_seed(seed)
    groups = torch.arange(rows) // 3
    y = groups % classes
    X = 2 * torch.randn(classes, width, generator=generator)[y] + spread * torch.randn(rows, width, generator=generator)
    return X, y, groups
