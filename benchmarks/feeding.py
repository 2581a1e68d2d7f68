"""How fast the host could feed a GPU, measured without one: the schedule for a GPU, around an extractor that is free.

The main thread hashes files and caches rows. That is not spread over cores, so it bounds the rate on any GPU.
"""

import os
import time
from unittest import mock

import numpy as np
import stand_ins
from harness import record, scratch

import figcls
from figcls.data.images.views import View
from figcls.data.sources import read_figures
from figcls.engine import schedule
from figcls.engine.engine import Engine
from figcls.features.feature_set import FeatureSet

COUNT = 10_000
SHAPES = {"ResNet-152": (224, 3048), "auto": (168, 4608)}


@figcls.register("free")
class Free(figcls.Extractor):
    def __init__(self, side: int, width: int) -> None:
        super().__init__()
        self.view, self.width = View(side), width

    def forward(self, images):
        return images.flatten(1)[:, : self.width]


def _processor_seconds() -> np.ndarray:
    """Of this thread, and of the child processes that have ended."""
    return np.array([time.thread_time(), os.times().children_user + os.times().children_system])


def main() -> None:
    with (
        scratch() as folder,
        mock.patch.object(schedule, "FED_BY_PROCESSES", {"cpu"}),
        mock.patch.dict(schedule.INPUTS, cpu=schedule.INPUTS["cuda"]),
    ):
        figures = read_figures(stand_ins.figures(folder / "data", COUNT) / "images.csv")
        for name, (side, width) in SHAPES.items():
            features = FeatureSet({"a": {"extractor": {"kind": "free", "side": side, "width": width}}})
            start = _processor_seconds()
            Engine(features).extract(figures)
            main_thread, decoders = _processor_seconds() - start
            record(
                f"feeding {name} from 320-pixel JPEGs",
                main_thread_per_second=COUNT / main_thread,
                each_decoding_process_per_second=COUNT / decoders,
            )


if __name__ == "__main__":
    main()
