"""How fast the host could feed a GPU, measured without one: the schedule for a GPU, around an extractor that is free.

The main process's share cannot be spread over more cores, so it bounds the rate on any GPU beside a CPU like this one.
"""

import os
from unittest import mock

import stand_ins
from harness import record, scratch

import figcls
from figcls.data.sources import read_figures
from figcls.data.views import View
from figcls.features import workers
from figcls.features.extraction import FeatureSet

COUNT = 10_000
SHAPES = {"ResNet-152": (224, 3048), "auto": (168, 4608)}


@figcls.register("free")
class Free(figcls.Extractor):
    def __init__(self, side: int, width: int) -> None:
        super().__init__()
        self.view, self.width = View(side), width

    def forward(self, images):
        return images.flatten(1)[:, : self.width]


def main() -> None:
    with (
        scratch() as folder,
        mock.patch.dict(workers.SCHEDULES, cpu=workers.SCHEDULES["cuda"]),
        mock.patch.dict(workers.BATCH, cpu=workers.BATCH["cuda"]),
    ):
        figures = read_figures(stand_ins.figures(folder / "data", COUNT) / "images.csv")
        for name, (side, width) in SHAPES.items():
            features = FeatureSet({"a": {"extractor": {"kind": "free", "side": side, "width": width}}})
            before = os.times()
            features.extract(figures)
            user, system, workers_user, workers_system, _ = (b - a for a, b in zip(before, os.times(), strict=True))
            record(
                f"feeding {name} from 320-pixel JPEGs",
                main_process_per_second=COUNT / (user + system),
                each_decoding_process_per_second=COUNT / (workers_user + workers_system),
            )


if __name__ == "__main__":
    main()
