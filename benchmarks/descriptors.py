"""The ten global descriptors beside VLFeat's dense SIFT, and the throughput of them and of the viewpoint features.

LIRE took 345 ms for the ten where VLFeat's dense SIFT took about 500 ms, so a seventh of VLFeat's time is five times
LIRE's speed.
"""

from collections.abc import Sequence

import torch
import vlfeat
from harness import data_folder, record, seconds
from PIL import Image

from figcls import features
from figcls.data.images.views import View, render
from figcls.features import descriptors, viewpoint
from figcls.runtime.devices import choose_device


def figures(count: int, side: int) -> torch.Tensor:
    """Real figures from across the classes: uint8 (count, 3, side, side)."""
    paths = sorted((data_folder() / "modalities" / "train").glob("*/*.jpg"))
    chosen = paths[:: len(paths) // count][:count]
    return torch.stack([render(Image.open(path).convert("RGB"), View(side)) for path in chosen]).contiguous()


def beside_vlfeat(count: int) -> None:
    """One 512×512 image at a time, on one thread."""
    images = figures(count, 512)
    arrays = images.permute(0, 2, 3, 1).contiguous().numpy()
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    each = {}
    for name in descriptors.NAMES:
        extractor = features.create(name)
        each[f"{name}_ms"] = 1000 * seconds(lambda run=extractor: [run(image[None]) for image in images]) / count
    torch.set_num_threads(threads)
    ours = sum(each.values())
    peer = 1000 * seconds(lambda: [vlfeat.phow(array) for array in arrays], repeats=1) / count
    record("ten descriptors, 512x512, one thread", ms=ours, vlfeat_dense_sift_ms=peer, ratio=peer / ours, **each)


def throughput(title: str, names: Sequence[str]) -> None:
    """Decoded 256×256 batches, from the host's memory and back."""
    device = choose_device()
    images = figures(256 if device.type == "cuda" else 8, 256)
    extractors = [features.create(name).to(device) for name in names]

    def job() -> torch.Tensor:
        batch = images.to(device)
        return torch.cat([extractor(batch) for extractor in extractors], dim=1).cpu()

    record(f"{title}, 256x256", images_per_second=len(images) / seconds(job, repeats=5), batch=str(len(images)))


def main(count: int = 8) -> None:
    throughput("ten descriptors", descriptors.NAMES)
    throughput("six viewpoint groups", viewpoint.NAMES)
    beside_vlfeat(count)


if __name__ == "__main__":
    main()
