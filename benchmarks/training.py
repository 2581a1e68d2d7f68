"""An epoch of GoogLeNet at 224 px: figcls beside a plain float32 torch loop over an ImageFolder.

Both take the same figures, batch size, optimiser, clipping and kinds of augmentation, and neither validates. The time
of figcls is that between the ends of two epochs, so it includes the checkpoint and the TensorBoard events.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import torch
from harness import data_folder, record
from omegaconf import OmegaConf
from plain_googlenet import PlainGoogLeNet
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch.utils.data import DataLoader, Subset
from torchvision.datasets import ImageFolder
from torchvision.transforms import v2

from figcls.data.figure import Figure
from figcls.features.networks.googlenet import GoogLeNet
from figcls.runtime.devices import choose_device
from figcls.runtime.startup import keep_freed_memory
from figcls.training.gradient.fit import fit_network
from figcls.training.settings import Recipe

RECIPE = OmegaConf.to_container(OmegaConf.load(Path(__file__).parents[1] / "conf/fit/googlenet.yaml"))


def plain_epoch(figures: Subset, classes: int) -> float:
    device = choose_device()
    network = PlainGoogLeNet(classes).to(device)
    optimiser = torch.optim.SGD(
        network.parameters(), RECIPE["rate"], RECIPE["momentum"], weight_decay=RECIPE["weight_decay"]
    )
    loader = DataLoader(figures, RECIPE["batch_size"], shuffle=True, num_workers=min(8, (os.cpu_count() or 1) // 4))

    def step(images, labels):
        main, *auxiliary = (torch.nn.functional.cross_entropy(x, labels.to(device)) for x in network(images.to(device)))
        optimiser.zero_grad()
        (main + RECIPE["auxiliary_weight"] * sum(auxiliary)).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), RECIPE["clip"])
        optimiser.step()
        return main.item()

    step(*next(iter(loader)))
    start = time.perf_counter()
    for batch in loader:
        step(*batch)
    return time.perf_counter() - start


def figcls_epoch(network: GoogLeNet, figures: list[Figure], classes: list[str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        keep_freed_memory()  # as the command does
        recipe, checkpoint = Recipe(**RECIPE | {"snapshot": 3}), Path(folder, "scratch", "last.pt")
        fit_network(network, figures, [], classes, recipe, {}, Path(folder), checkpoint, seed=0)
        *_, before, last = EventAccumulator(folder).Reload().Scalars("training/loss/train")
    return last.wall_time - before.wall_time


def main(count: int = 128) -> None:
    zoom, shift, light = RECIPE["zoom"], RECIPE["shift"], RECIPE["light"]
    affine = v2.RandomAffine(0, (shift, shift), (1 - zoom, 1 + zoom), interpolation=v2.InterpolationMode.BILINEAR)
    transform = v2.Compose(
        [
            v2.Resize((224, 224)),
            v2.RandomApply([affine], p=0.75),
            v2.ColorJitter(light, light),
            v2.ToImage(),
            v2.ToDtype(torch.float32),
            v2.Normalize([127.5] * 3, [1.0] * 3),
        ]
    )
    folder = ImageFolder(data_folder() / "modalities" / "train", transform)
    chosen = torch.randperm(len(folder), generator=torch.Generator().manual_seed(0))[:count].tolist()
    samples = [folder.samples[index] for index in chosen]
    figures = [Figure(path, Path(path), folder.classes[label]) for path, label in samples]

    # The peer goes first, because figcls changes how the whole process allocates memory.
    plain = plain_epoch(Subset(folder, chosen), len(folder.classes))
    network = GoogLeNet(len(folder.classes))
    ours = figcls_epoch(network, figures, folder.classes)
    record(
        "googlenet epoch",
        figures=str(len(figures)),
        precision=str(network.arithmetic(choose_device())).removeprefix("torch."),
        figcls_ms_an_image=1000 * ours / len(figures),
        plain_ms_an_image=1000 * plain / len(figures),
        speedup=plain / ours,
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
