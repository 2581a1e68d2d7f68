"""What a user would write without figcls: a plain timm loop, the probe on top of it, and a fine-tuned ResNet-50.

All run at 224 px, in float32 and in batches of 32, on all cores.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from torchvision import transforms

DINO = "vit_small_patch14_dinov2.lvd142m"
SIGLIP = "vit_base_patch16_siglip_224.v2_webli"
RESNET = "resnet50.a1_in1k"
BACKBONES = {"auto": DINO, "resnet_pinv": RESNET}
ALONE = "second_backbone=null"
"""`auto` with its first network alone, which is the one that its peers here use."""
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def network(name: str, pretrained: bool = True, side: int = 224, **settings: object) -> torch.nn.Module:
    settings |= {"img_size": side} if name == DINO else {}
    if name == SIGLIP and pretrained:  # timm's own copy cannot be had everywhere
        from figcls.features.networks.pinned import weights_file

        settings["pretrained_cfg_overlay"] = {"file": str(weights_file(name))}
    return timm.create_model(name, pretrained=pretrained, **settings).to(DEVICE).eval()


def inputs(model: torch.nn.Module, paths: Sequence[Path], side: int = 224) -> torch.Tensor:
    transform = transforms.Compose(
        [
            transforms.Resize((side, side), transforms.InterpolationMode.BICUBIC),
            transforms.ToTensor(),
            transforms.Normalize(model.pretrained_cfg["mean"], model.pretrained_cfg["std"]),
        ]
    )
    return torch.stack([transform(Image.open(path).convert("RGB")) for path in paths]).to(DEVICE)


@torch.inference_mode()
def plain_loop(model: torch.nn.Module, paths: Sequence[Path], side: int = 224) -> np.ndarray:
    """The network's outputs for each file."""
    return (
        torch.cat([model(inputs(model, paths[start : start + 32], side)) for start in range(0, len(paths), 32)])
        .cpu()
        .numpy()
    )


def probe(features: np.ndarray, labels: Sequence[str]):
    """A logistic regression on standardised features."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000)).fit(features, labels)


def fine_tuned(paths: Sequence[Path], labels: Sequence[str], test: Sequence[Path], epochs: int = 4) -> np.ndarray:
    """The answers for `test` of a ResNet-50 trained with AdamW in one cycle."""
    torch.manual_seed(0)
    classes, y = np.unique(labels, return_inverse=True)
    model = network(RESNET, num_classes=len(classes)).to(memory_format=torch.channels_last).train()
    X, y = inputs(model, paths), torch.tensor(y, device=DEVICE)
    batches = [batch for _ in range(epochs) for batch in torch.randperm(len(y)).tensor_split(len(y) // 32)]
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.01)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-3, total_steps=len(batches))
    for batch in batches:
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(model(X[batch]), y[batch]).backward()
        optimiser.step()
        schedule.step()
    return classes[plain_loop(model.eval(), test).argmax(1)]


if __name__ == "__main__":  # the bare script that `figcls predict` on one image is timed against
    import sys

    print(plain_loop(network(sys.argv[1]), [Path(sys.argv[2])]).argmax())
