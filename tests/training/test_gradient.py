"""Gradient training on a tiny network. Run as a script, this file is the process that is killed, or a DDP rank."""

import logging
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from omegaconf import OmegaConf
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch import nn
from torch.testing import assert_close

from figcls.data.figure import Figure
from figcls.data.images.views import View, render
from figcls.errors import FigclsError
from figcls.features.networks.base import Network
from figcls.features.networks.layers import PReLU
from figcls.runtime.console import log
from figcls.runtime.validation import validate
from figcls.training.gradient import data
from figcls.training.gradient.augmentation import Augmentation
from figcls.training.gradient.data import Batches
from figcls.training.gradient.fit import fit_network
from figcls.training.gradient.optimiser import make_optimiser, rate_factor
from figcls.training.settings import Recipe
from figcls.training.trainer import quiet_lightning

CLASSES = ["red", "green", "blue"]


def recipe(name="googlenet", **changes):
    return validate(
        OmegaConf.to_container(OmegaConf.load(Path(__file__).parents[2] / "conf" / "fit" / f"{name}.yaml")) | changes,
        Recipe,
        "fit",
    )


def figures(count, seed, mislabel=0):
    """Noise in which one channel is brighter, labelled by that channel plus `mislabel`."""
    pixels = np.random.default_rng(seed).integers(150, size=(count, 12, 16, 3), dtype=np.uint8)
    pixels[np.arange(count), :, :, np.arange(count) % 3] += 60
    return [Figure(str(i), Image.fromarray(pixels[i]), CLASSES[(i + mislabel) % 3]) for i in range(count)]


class Tiny(Network):
    def __init__(self):
        torch.manual_seed(0)
        layers = nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), PReLU(8), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Dropout(0.1)
        network = nn.Sequential(*layers, nn.Linear(8, 3)).to(memory_format=torch.channels_last)
        super().__init__(network, View(8), [0.5] * 3, [0.25] * 3, (0, 3), "float32")

    def activations(self, inputs):
        return (self.network(inputs),)


TRAIN, VAL, MISLABELLED = figures(25, seed=0), figures(7, seed=1), figures(7, seed=1, mislabel=1)


def fit(folder, val=VAL, network=None, trainer=None, name="googlenet", **changes):
    network = network or Tiny().eval()
    settings = recipe(name, **{"epochs": 6, "batch_size": 8, "rate": 0.05} | changes)
    checkpoint = folder / "scratch" / "checkpoint.pt"
    with quiet_lightning():
        fit_network(network, TRAIN, val, CLASSES, settings, trainer or {"accelerator": "cpu"}, folder, checkpoint, 0)
    return network


def scores(network, some):
    logits = network(torch.stack([render(figure.image, network.view) for figure in some]))
    labels = torch.tensor([CLASSES.index(figure.label) for figure in some])
    return (logits.argmax(1) == labels).float().mean().item(), nn.functional.cross_entropy(logits, labels).item()


def curve(folder, name):
    events = EventAccumulator(str(folder)).Reload().Scalars(f"training/{name}")
    assert [event.step for event in events] == list(range(1, len(events) + 1))
    return [event.value for event in events]


@pytest.fixture
def notes(caplog, monkeypatch):
    monkeypatch.setattr(log, "propagate", False)
    monkeypatch.setattr(log, "handlers", [caplog.handler])
    caplog.set_level(logging.INFO, logger="figcls")
    return caplog


@pytest.mark.parametrize("name", ["googlenet", "finetune"])
def test_both_recipes_learn_and_show_it(name, tmp_path, notes, capfd):
    network = fit(tmp_path, name=name)
    assert not any(layer.training for layer in network.modules())
    assert scores(network, figures(30, seed=2))[0] == 1
    losses = curve(tmp_path, "loss/train")
    assert len(losses) == 6 and losses[-1] < 0.6 * losses[0]
    tags = EventAccumulator(str(tmp_path)).Reload().Tags()
    curves = "loss/train", "loss/val", "accuracy/train", "accuracy/val", "learning_rate"
    assert set(tags["scalars"]) == {f"training/{name}" for name in curves}
    assert tags["images"] == ["training/augmented_inputs"] and tags["histograms"] == ["prelu_slopes/2"]
    assert [path.name for path in tmp_path.iterdir() if "tfevents" not in path.name] == ["scratch"]
    assert notes.text.count("will take about") == 1 and notes.text.count("val loss") == 6
    assert capfd.readouterr() == ("", "")


def test_running_out_of_memory_names_the_setting(tmp_path, monkeypatch):
    def fail(*_):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(Augmentation, "forward", fail)
    with pytest.raises(FigclsError, match=r"Lower fit\.batch_size"):
        fit(tmp_path)


def test_the_best_snapshot_is_kept_and_equals_naming_its_epoch(tmp_path):
    best = fit(tmp_path / "best", MISLABELLED)
    merits = list(zip(curve(tmp_path / "best", "accuracy/val"), curve(tmp_path / "best", "loss/val"), strict=True))
    epoch = 1 + max(range(6), key=lambda index: (merits[index][0], -merits[index][1]))
    assert epoch < 6
    assert scores(best, MISLABELLED) == pytest.approx(merits[epoch - 1], abs=1e-5)
    assert_close(fit(tmp_path / "named", snapshot=epoch).state_dict(), best.state_dict())


def test_a_named_snapshot_keeps_the_whole_runs_schedule(tmp_path):
    fit(tmp_path, snapshot=5)
    assert curve(tmp_path, "learning_rate") == pytest.approx([0.05, 0.05, 0.005, 0.005, 0.0005])


def test_without_validation_figures_the_last_epoch_is_kept(tmp_path):
    alone, last = fit(tmp_path / "a", val=[], epochs=2), fit(tmp_path / "b", MISLABELLED, epochs=2, snapshot="last")
    assert_close(alone.state_dict(), last.state_dict())


def test_figures_are_decoded_once_and_a_finished_run_is_not_repeated(tmp_path, monkeypatch):
    opened, open_views = [], data.open_views
    monkeypatch.setattr(data, "open_views", lambda image, views: opened.append(image) or open_views(image, views))
    first, again = fit(tmp_path, epochs=2), fit(tmp_path, epochs=2)
    assert len(opened) == len(TRAIN) + len(VAL)
    assert_close(again.state_dict(), first.state_dict())
    assert len(curve(tmp_path, "loss/train")) == 2


def test_auxiliary_heads_count_at_their_weight(tmp_path):
    class Heads(nn.Module):
        def __init__(self):
            super().__init__()
            self.logits = nn.Parameter(torch.zeros(3, 1, 3))

        def forward(self, inputs):
            return tuple(self.logits.expand(-1, len(inputs), -1))

    network = Tiny()
    network.network = Heads()
    main, *auxiliary = fit(tmp_path, network=network, epochs=1, batch_size=32).network.logits
    assert main.abs().min() > 1e-4
    assert_close(auxiliary, [0.3 * main] * 2, atol=1e-8, rtol=1e-3)


def test_a_nan_loss_stops_the_run(tmp_path):
    with pytest.raises(FigclsError, match=r"diverged in epoch 1.*Lower fit.rate"):
        fit(tmp_path, rate=1e30, clip=None)
    assert not (tmp_path / "scratch" / "checkpoint.pt").exists()


def script(*arguments):
    command = [sys.executable, __file__, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)


def be_killed(folder):
    network, steps = Tiny(), iter(range(100))

    def kill_in_the_fourth_epoch(layer, inputs):
        if layer.training and next(steps) == 3 * 4 + 2:
            os.kill(os.getpid(), signal.SIGKILL)

    network.network.register_forward_pre_hook(kill_in_the_fourth_epoch)
    fit(folder, MISLABELLED, network)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_killed_run_goes_on_as_if_unbroken(tmp_path, notes):
    killed, unbroken = tmp_path / "killed", tmp_path / "unbroken"
    assert script("be_killed", killed).returncode == -signal.SIGKILL
    time.sleep(1)  # TensorBoard orders event files by the second in their names
    resumed = fit(killed, MISLABELLED)
    assert "Resuming after epoch 3 of 6" in notes.text and "Epoch 3 of" not in notes.text
    assert torch.load(killed / "scratch" / "best.pt", weights_only=True)["epoch"] < 3
    assert_close(resumed.state_dict(), fit(unbroken, MISLABELLED).state_dict())
    for name in "loss/train", "loss/val", "learning_rate":
        assert curve(killed, name) == pytest.approx(curve(unbroken, name), rel=1e-4)


def be_a_rank(folder):
    for count in 7, 1:
        trainer = {"accelerator": "cpu", "devices": 2, "strategy": "ddp"}
        network = fit(folder / str(count), VAL[:count], trainer=trainer, epochs=3, snapshot="last")
        torch.save(network.state_dict(), folder / f"{count}-{torch.distributed.get_rank()}.pt")
    torch.distributed.barrier()


def test_two_processes_agree_and_count_each_validation_figure_once(tmp_path):
    result = script("be_a_rank", tmp_path)
    assert result.returncode == 0, result.stderr
    assert "Warning" not in result.stderr
    for count in 7, 1:
        folder, network = tmp_path / str(count), Tiny().eval()
        first, second = (torch.load(tmp_path / f"{count}-{rank}.pt") for rank in (0, 1))
        assert_close(first, second, rtol=0, atol=0)
        network.load_state_dict(first)
        logged = curve(folder, "accuracy/val")[-1], curve(folder, "loss/val")[-1]
        assert logged == pytest.approx(scores(network, VAL[:count]), abs=1e-5)
        assert len(list(folder.glob("*tfevents*"))) == 1


@pytest.mark.parametrize("ranks", [1, 2, 3])
@pytest.mark.parametrize(("count", "batch_size"), [(1, 8), (3, 2), (17, 8), (33, 32)])
def test_batches_cover_every_figure(count, batch_size, ranks):
    def shares(seed):
        return [list(Batches(torch.arange(count), batch_size, rank, ranks, seed)) for rank in range(ranks)]

    validation, training = shares(None), shares(0)
    assert len({len(share) for share in validation + training}) == 1
    assert sorted(index for share in validation for index in torch.cat(share).tolist()) == list(range(count))
    assert {index for share in training for index in torch.cat(share).tolist()} == set(range(count))
    assert min(len(batch) for share in training for batch in share) >= 2


def test_each_epoch_has_its_own_order():
    batches = Batches(torch.arange(20), 8, 0, 1, seed=0)
    first = torch.cat(list(batches))
    batches.set_epoch(1)
    assert not first.equal(torch.cat(list(batches)))


@pytest.mark.parametrize("name", ["googlenet", "finetune"])
def test_augmentation_varies_by_image_and_keeps_left_on_the_left(name):
    torch.manual_seed(0)
    images = torch.zeros(32, 3, 20, 20, dtype=torch.uint8)
    images[..., :10] = 255
    changed = Augmentation(recipe(name))(images)
    assert len(changed.flatten(1).unique(dim=0)) > 24
    assert changed.min() >= 0 and changed.max() <= 255
    assert changed[..., :7].min() > 200 and changed[..., 13:].max() < 55
    mirrored = Augmentation(recipe(name, mirror=True, zoom=0, shift=0, light=0))(images)
    assert set(mirrored[:, 0, 0, 0].tolist()) == {0, 255}


def test_the_papers_rate_falls_at_each_third():
    paper = recipe()
    rates = [paper.rate * rate_factor(paper, 10, 10 * epoch) for epoch in range(paper.epochs)]
    assert rates == pytest.approx([0.01] * 34 + [0.001] * 33 + [0.0001] * 33)


@pytest.mark.parametrize(("name", "rate"), [("test_resnet", 1e-3), ("test_vit", 3e-5)])
def test_the_automatic_rate_suits_the_network_and_only_matrices_decay(name, rate):
    import timm

    network = timm.create_model(name, num_classes=3)
    groups = make_optimiser(recipe("finetune"), network).param_groups
    settings = {weights: group for group in groups for weights in group["params"]}
    head = set(network.get_classifier().parameters())
    for weights in network.parameters():
        assert settings[weights]["lr"] == (1e-3 if weights in head else rate)
        assert bool(settings[weights]["weight_decay"]) == (weights.ndim > 1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"epochs": 0}, "fit.epochs must be greater than 0, not 0"),
        ({"rate": "fast"}, "a valid number or 'auto'"),
        ({"rate": float("nan")}, "a finite number"),
        ({"rate": "auto"}, "With SGD give a number"),
        ({"optimiser": "adam"}, "'sgd' or 'adamw'"),
        ({"snapshot": 60}, "fit.epochs is only 6"),
        ({"snapshot": 0}, "'best' or 'last'"),
        ({"lr": 0.1}, "fit.lr is not a setting"),
    ],
)
def test_wrong_settings_are_named_before_any_work(changes, message, tmp_path):
    with pytest.raises(FigclsError, match=message):
        fit(tmp_path, **changes)
    assert not list(tmp_path.iterdir())


@pytest.mark.gpu
def test_cuda_trains_like_the_cpu(tmp_path):
    networks = Tiny(), Tiny()
    for network, accelerator in zip(networks, ("cpu", "cuda"), strict=True):
        network.network[5].p = 0  # the devices draw different dropout masks
        fit(
            tmp_path / accelerator,
            VAL,
            network,
            {"accelerator": accelerator},
            snapshot="last",
            zoom=0,
            shift=0,
            light=0,
        )
    assert_close(networks[0].state_dict(), networks[1].state_dict(), atol=0.01, rtol=0.01)


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]))
