"""Feature extraction through Lightning's `Trainer`, which shards it over the devices."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import torch.distributed
from lightning.pytorch import LightningModule, Trainer

from figcls.console import log, progress
from figcls.data.figure import Figure
from figcls.features import fingerprint
from figcls.features.extraction import Extracted, FeatureSet
from figcls.features.workers import Job, Result

BATCHES_A_STEP = 32
"""How many batches each rank computes before rank 0 collects them."""


class Extraction(LightningModule):
    """One pass over the figures for all extractors. Rank 0 lists the cache misses, and every rank computes a share."""

    features: FeatureSet

    def __init__(self, features: FeatureSet, figures: Sequence[Figure], names: Collection[str]) -> None:
        super().__init__()
        self.figures, self.names = figures, names
        # Not a submodule: DDP would broadcast its buffers, whose sizes and types it cannot handle.
        self.__dict__["features"] = features
        self.extracted = Extracted({}, [])

    def predict_step(self, _: int) -> None:
        self.features.to(self.device)
        if self.trainer.is_global_zero:
            with progress("Extracting", len(self.figures) if self.names else 0) as advance:
                self.extracted = self.features.extract(self.figures, self.names, advance, self._lead)
        elif any(self.features.extractors[name].reads == "image" for name in self.names):
            list(self._share(self.trainer.strategy.broadcast([])))

    def _lead(self, jobs: list[Job]) -> Iterator[Result]:
        self.trainer.strategy.broadcast(jobs)
        if jobs:
            work = "Checking" if list(self.names) == list(fingerprint.BLOCK) else "Extracting features from"
            log.info(f"{work} {len(jobs):,} images on {self.device.type}.")
        missing = {job.digest for job in jobs}
        for result in self._share(jobs):
            missing -= result.digests
            yield result
        assert not missing, f"no rank computed {len(missing)} of the images"

    def _share(self, jobs: list[Job]) -> Iterator[Result]:
        """Compute this rank's jobs. On rank 0, give the results of all ranks."""
        ranks = self.trainer.world_size
        if ranks == 1:
            yield from self.features.compute(jobs)
            return
        results = self.features.compute(jobs[self.global_rank :: ranks])
        while True:
            own = list(islice(results, BATCHES_A_STEP))
            gathered: list[Any] = [[] for _ in range(ranks)]
            torch.distributed.gather_object(own, gathered if self.trainer.is_global_zero else None)
            yield from chain.from_iterable(gathered)
            if not self.trainer.strategy.reduce_boolean_decision(len(own) == BATCHES_A_STEP, all=False):
                return


def extract(trainer: Trainer, features: FeatureSet, figures: Sequence[Figure], names: Collection[str]) -> Extracted:
    """Every rank calls this alike, and rank 0 gets the blocks of the extractors `names`."""
    module = Extraction(features, figures, names)
    trainer.predict(module, dataloaders=[0], return_predictions=False)
    return module.extracted
