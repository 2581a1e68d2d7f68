"""The bag of visual words beside VLFeat and faiss's exact search, on the same figures at 256×256.

python benchmarks/bovw.py             dense SIFT, and image to histogram
python benchmarks/bovw.py codebook    the codebook from all of modalities/train, then the same with that codebook
"""

import random
import sys
from collections.abc import Sequence
from pathlib import Path

import torch
import vlfeat
from harness import data_folder, record, seconds
from torch import Tensor
from torchvision.transforms.v2.functional import resize

from figcls.data.images.reader import read_image
from figcls.features.bovw import BagOfVisualWords, DenseSift
from figcls.learners.neighbours import load_faiss

SIDE = 256
THREADS = 2
TIMED_IMAGES = 12
QUICK_CODEBOOK_IMAGES = 400


def figures(split: str, count: int | None = None) -> list[Tensor]:
    files: list[Path] = sorted((data_folder() / "modalities" / split).glob("*/*"))
    random.Random(0).shuffle(files)
    return [resize(read_image(file), [SIDE, SIDE]) for file in files[:count]]


def phow(image: Tensor) -> Tensor:
    return torch.from_numpy(vlfeat.phow(image.permute(1, 2, 0).numpy()))


def dense_sift(job: str, images: Tensor) -> None:
    sift = DenseSift()
    ours = seconds(lambda: sift(images), repeats=5) / len(images)
    peer = seconds(lambda: [phow(image) for image in images]) / len(images)
    found, expected = sift(images).flatten(0, 1).float(), torch.cat([phow(image) for image in images]).float()
    cosine = torch.cosine_similarity(found, expected)[found.any(1) & expected.any(1)].double().mean().item()
    record(job, ms=1e3 * ours, vlfeat_ms=1e3 * peer, speedup=peer / ours, one_minus_cosine=1 - cosine)


def histograms(job: str, bag: BagOfVisualWords, images: Tensor) -> None:
    words = bag.vocabulary.words
    flat = load_faiss().IndexFlatL2(words.shape[1])
    flat.add(words.float().numpy())

    def exact(descriptors: Tensor) -> Tensor:
        return torch.from_numpy(flat.search(descriptors.float().numpy(), 1)[1][:, 0])

    ours = seconds(lambda: bag(images), repeats=5) / len(images)
    peer = seconds(lambda: [exact(phow(image)).bincount(minlength=len(words)) for image in images], 1, False)
    peer /= len(images)
    descriptors = torch.cat([rows[::5] for _, rows in bag.sift.non_blank(images)])
    share = (bag.vocabulary(descriptors) == exact(descriptors)).double().mean().item()
    record(
        job,
        words=len(words),
        ms=1e3 * ours,
        vlfeat_and_faiss_ms=1e3 * peer,
        speedup=peer / ours,
        exact_words=share,
    )


def codebook(bag: BagOfVisualWords, images: Sequence[Tensor]) -> None:
    """Ours includes dense SIFT and both stages. VLFeat's is the first stage's k-means alone, scaled from a sample."""
    ours = seconds(lambda: bag.prepare(images), 1, False)
    sample = [phow(image).numpy() for image in images[:TIMED_IMAGES]]
    peer = seconds(lambda: [vlfeat.elkan(rows, bag.per_image) for rows in sample], 1, False) * len(images) / len(sample)
    record("codebook", images=len(images), seconds=ours, vlfeat_first_stage_seconds=peer, speedup=peer / ours)


def on_cuda(training: Sequence[Tensor], images: Tensor) -> None:
    """Needs no VLFeat."""
    bag = BagOfVisualWords().cuda()
    record("codebook on CUDA", images=len(training), seconds=seconds(lambda: bag.prepare(training), 1, False))
    images = images.cuda()
    record("image to histogram on CUDA", images_per_second=len(images) / seconds(lambda: bag(images)))


def main(whole_codebook: bool = False) -> None:
    training = figures("train", None if whole_codebook else QUICK_CODEBOOK_IMAGES)
    if torch.cuda.is_available():
        on_cuda(training, torch.stack(figures("test", 256)))
        return
    torch.set_num_threads(THREADS)
    bag = BagOfVisualWords()
    if whole_codebook:
        codebook(bag, training)
    else:
        bag.prepare(training)
    test = figures("test", 10 * TIMED_IMAGES)
    # Grey images take a short cut, so colour ones are also timed alone.
    for suffix, chosen in (("", test), (", colour only", [image for image in test if (image != image[0]).any()])):
        images = torch.stack(chosen[:TIMED_IMAGES])
        dense_sift(f"dense SIFT{suffix}", images)
        histograms(f"image to histogram{suffix}", bag, images)


if __name__ == "__main__":
    main(whole_codebook="codebook" in sys.argv[1:])
