"""Run a network in OpenVINO. It is converted when it is first called, and the result is cached."""

import threading
from importlib.metadata import distributions
from typing import Any

import numpy as np
import torch
from torch import Tensor

from figcls.engine.backends.quiet import load_core
from figcls.engine.cache import Cache
from figcls.engine.cache_keys import source_hash
from figcls.engine.deferred import Deferred
from figcls.errors import FigclsError
from figcls.features.base import Extractor
from figcls.features.networks.base import Network, cpu_precision
from figcls.runtime.console import log
from figcls.runtime.devices import has_bfloat16
from figcls.runtime.hashing import hash_json
from figcls.runtime.threads import MOST_THREADS

FEWEST_WEIGHTS = 2_000_000
"""A smaller network would not make up for the seconds of its conversion."""
CONVERTER = "figcls.engine.backends.conversion"
_VERSION = next((own.version for own in distributions(name="openvino")), None)


def is_worth_compiling(extractor: Extractor) -> bool:
    if isinstance(extractor, Network):
        return sum(weights.numel() for weights in extractor.parameters()) >= FEWEST_WEIGHTS
    return isinstance(extractor, Deferred)


class Compiled:
    """uint8 (B, 3, H, W) -> the network's rows. Each image runs alone on one core, so no row depends on its batch."""

    def __init__(self, network: Any, identity: str | None) -> None:
        self.network, self.identity = network, identity
        self.precision = cpu_precision(network.precision, network.saved_spec().get("name", ""))
        self.version = f"OpenVINO {_VERSION} {source_hash(CONVERTER)}"
        self.cores = torch.get_num_threads()
        self._lock, self._own = threading.Lock(), threading.local()
        self._model: Any = None

    def __call__(self, images: Tensor) -> Tensor:
        with self._lock:
            if self._model is None:
                self._model = self._compile()
        if not self._model:
            return self.network(images)
        requests = vars(self._own).setdefault("requests", [])
        requests += [self._model.create_infer_request() for _ in range(len(images) - len(requests))]
        for request, image in zip(requests, images.numpy(), strict=False):
            request.start_async([image[None]])
        rows = []
        for request in requests[: len(images)]:
            request.wait()
            rows.append(request.get_output_tensor().data)
        return torch.from_numpy(np.concatenate(rows))

    def _compile(self) -> Any:
        """False if OpenVINO cannot run this network, which torch then does."""
        try:
            core = load_core()
            reduced = self.precision != "float32" and has_bfloat16(torch.device("cpu"))
            settings = {
                "INFERENCE_PRECISION_HINT": "bf16" if reduced else "f32",
                "INFERENCE_NUM_THREADS": self.cores,
                "NUM_STREAMS": min(self.cores, MOST_THREADS),
                "ENABLE_CPU_PINNING": False,
                "ENABLE_HYPER_THREADING": True,
            }
            return self._cached(core, settings)
        except (FigclsError, MemoryError):
            raise
        except Exception as error:
            log.info(f"OpenVINO cannot run this network, so torch does: {str(error).strip().splitlines()[0][:200]}")
            return False

    def _cached(self, core: Any, settings: dict[str, Any]) -> Any:
        """Machines with other processors may share the cache, and each kind keeps its own."""
        processor = [core.get_property("CPU", name) for name in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
        facts = [self.identity, self.precision, self.version, processor, torch.backends.cpu.get_cpu_capability()]
        cache, table = Cache(), self.identity and f"network-{hash_json(facts, 32)}"
        if found := cache.get(table, ["compiled"]):
            return core.import_model(found["compiled"], "CPU", settings)
        from figcls.engine.backends.conversion import convert

        log.info("Preparing a network for this processor. That is done once.")
        network = self.network.built() if isinstance(self.network, Deferred) else self.network
        compiled = core.compile_model(convert(network, core, self.precision == "int8"), "CPU", settings)
        cache.put(table, {"compiled": compiled.export_model().getvalue()})
        return compiled
