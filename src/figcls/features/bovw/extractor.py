"""Images to counts of visual words (the paper's section 2.3)."""

from collections.abc import Sequence
from typing import Annotated

import torch
from pydantic import Field, NonNegativeInt, PositiveInt
from torch import Tensor

from figcls.errors import FigclsError
from figcls.features.base import Extractor
from figcls.features.bovw.batches import in_pieces
from figcls.features.bovw.codebook import first_stage, second_stage
from figcls.features.bovw.search import Vocabulary
from figcls.features.bovw.sift import Colour, DenseSift
from figcls.features.descriptors.base import check_images


class BagOfVisualWords(Extractor):
    """How often each visual word is the nearest to one of an image's dense SIFT descriptors. Word 0 counts the blanks.

    Args:
        words: the size of the codebook. A small training set gets fewer.
        per_image: clusters for each training image, in the codebook's first stage.
        colour: opponent, hsv or grey.
        seed: of the codebook.
        sample: how many of an image's descriptors the first stage clusters.
        image_iterations: k-means steps in the first stage.
        word_iterations: k-means steps in the second stage.
        exact: search all words on a CPU too, as a GPU always does.
        probes: lists that the CPU's index scans, of 64.
        candidates: words that it then compares in full.
    """

    def __init__(
        self,
        words: Annotated[int, Field(ge=2)] = 10_000,
        per_image: PositiveInt = 150,
        colour: Colour = "opponent",
        seed: NonNegativeInt = 0,
        sample: PositiveInt = 2000,
        image_iterations: NonNegativeInt = 3,
        word_iterations: NonNegativeInt = 10,
        exact: bool = False,
        probes: PositiveInt = 6,
        candidates: PositiveInt = 10,
    ) -> None:
        super().__init__()
        if sample < per_image:
            raise FigclsError(f"bovw.sample must be at least per_image, which is {per_image}, not {sample}.")
        self.words, self.per_image, self.seed, self.sample = words, per_image, seed, sample
        self.image_iterations, self.word_iterations = image_iterations, word_iterations
        self.sift = DenseSift(colour)
        self.vocabulary = Vocabulary(self.sift.length, exact, probes, candidates)

    def prepare(self, inputs: Sequence[Tensor]) -> None:
        """Fit the codebook to uint8 images (3, H, W), which may differ in size."""
        centres = first_stage(
            inputs,
            self.sift,
            clusters=self.per_image,
            sample=self.sample,
            iterations=self.image_iterations,
            seed=self.seed,
            device=self.vocabulary.words.device,
        )
        words = second_stage(
            centres, self.vocabulary, words=self.words, iterations=self.word_iterations, seed=self.seed
        )
        self.vocabulary.fit(words)

    def forward(self, images: Tensor) -> Tensor:
        """uint8 (B, 3, H, W) to float32 counts (B, words). A row sums to the image's number of frames."""
        check_images(images)
        if len(self.vocabulary.words) == 0:
            raise FigclsError("The bag of visual words has no codebook yet. Call prepare(training images) first.")
        counts = images.new_zeros(len(images), len(self.vocabulary.words), dtype=torch.int64)
        return in_pieces(self._count, images, counts).float()

    def _count(self, images: Tensor, counts: Tensor) -> None:
        for owners, descriptors in self.sift.non_blank(images):
            slots = owners * counts.shape[1] + self.vocabulary(descriptors)
            counts.view(-1).index_add_(0, slots, torch.ones_like(slots))
        counts[:, 0] += self.sift.count(*images.shape[2:]) - counts.sum(1)
