"""The networks that figcls uses by default. Each is downloaded once, at a fixed revision, and then works offline."""

import hashlib
import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import torch
from filelock import FileLock
from safetensors.torch import load, save_file
from torch import Tensor

from figcls.errors import FigclsError
from figcls.runtime.console import log, progress
from figcls.runtime.files import atomic_file

Weights = dict[str, Tensor]
FILE, MEGABYTE = "model.safetensors", 10**6
SIGLIP_NAMES = {  # the pattern of each name in the published file, and timm's name
    r"embeddings\.patch_embedding": "patch_embed.proj",
    r"embeddings\.position_embedding\.weight": "pos_embed",
    r"encoder\.layers": "blocks",
    r"post_layernorm": "norm",
    r"layer_norm": "norm",
    r"self_attn": "attn",
    r"head\.probe": "attn_pool.latent",
    r"head\.(attention\.)?": "attn_pool.",
    r"out_proj": "proj",
    r"layernorm": "norm",
}


def siglip_for_timm(published: Weights) -> Weights:
    """SigLIP's image tower under timm's names. It is rounded to float16, which halves every model that holds it."""
    weights = {}
    for name, tensor in published.items():
        for pattern, new in SIGLIP_NAMES.items():
            name = re.sub(pattern, new, name)
        weights[name] = tensor.half()
    weights["pos_embed"] = weights["pos_embed"][None]
    for name in [name for name in weights if ".q_proj." in name]:
        parts = [weights.pop(name.replace("q_proj", f"{part}_proj")) for part in "qkv"]
        weights[name.replace("q_proj", "qkv")] = torch.cat(parts)
    for kind in ("weight", "bias"):
        query, *rest = weights.pop(f"attn_pool.in_proj_{kind}").chunk(3)
        weights |= {f"attn_pool.q.{kind}": query.clone(), f"attn_pool.kv.{kind}": torch.cat(rest)}
    return weights


@dataclass(frozen=True)
class Source:
    """Where a network is published. Only the tensors whose names start with `prefix` are fetched."""

    repository: str
    revision: str
    sha256: str
    """Of those tensors' bytes."""
    prefix: str = ""
    convert: Callable[[Weights], Weights] = dict


DINO, SIGLIP = "vit_small_patch14_dinov2.lvd142m", "vit_base_patch16_siglip_224.v2_webli"
SOURCES = {
    DINO: Source(
        f"timm/{DINO}",
        "4610ca143709d58a633b6397a74412c2c3842454",
        "18cfb10b1339c2f8c7596a7f6578f0d25ba8b8452403bde7b31a343021754886",
    ),
    SIGLIP: Source(
        "google/siglip2-base-patch16-224",
        "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
        "18961e504f32bb65c0c1bb0ae3d0b23b7b2d587c733644d3df1be655b4a52fb5",
        "vision_model.",
        siglip_for_timm,
    ),
}
"""By their timm names."""


def networks_folder() -> Path:
    """It lies apart from the feature cache, which may be turned off or emptied at no cost in downloads."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    return Path(os.environ.get("FIGCLS_NETWORKS") or Path(HF_ASSETS_CACHE, "figcls")).expanduser()


def weights_file(name: str) -> Path:
    """The file with the weights of a pinned network, which is downloaded if it is not there."""
    path = networks_folder() / f"{name}.safetensors"
    if path.exists():
        return path
    source = SOURCES[name]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{name}.lock")):
            if not path.exists():
                with _open(source) as published, atomic_file(path) as temporary:
                    save_file(source.convert(_read(published, source)), temporary)
                    temporary.chmod(0o644)  # safetensors makes it private
    except Exception as error:
        raise FigclsError(
            f"Could not download {source.repository} into {path.parent}: {str(error).strip().splitlines()[0]}\n"
            f"Without a connection, copy {path.name} there from a machine that has it, or name its folder in "
            "FIGCLS_NETWORKS."
        ) from error
    return path


def _open(source: Source) -> IO[bytes]:
    """The published file: Hugging Face's own copy on this machine if there is one, or else the hub's."""
    from huggingface_hub import HfFileSystem, try_to_load_from_cache

    if isinstance(copy := try_to_load_from_cache(source.repository, FILE, revision=source.revision), str):
        return Path(copy).open("rb")
    return HfFileSystem().open(f"{source.repository}@{source.revision}/{FILE}", block_size=16 * MEGABYTE)


def _read(file: IO[bytes], source: Source) -> Weights:
    """A safetensors file is its header's length, the header, and the data. What we want is one stretch of that."""
    header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
    header.pop("__metadata__", None)
    wanted = {name.removeprefix(source.prefix): own for name, own in header.items() if name.startswith(source.prefix)}
    start, *_, end = sorted(offset for own in wanted.values() for offset in own["data_offsets"])
    pieces, data = range(start, end, MEGABYTE), bytearray()
    log.info(f"Downloading {source.repository} ({len(pieces)} MB), once, into {networks_folder()}.")
    file.seek(start, os.SEEK_CUR)
    with progress("Downloading, in MB", len(pieces)) as advance:
        for offset in pieces:
            data += file.read(min(MEGABYTE, end - offset))
            advance(1)
    if hashlib.sha256(data).hexdigest() != source.sha256:
        raise ValueError("what arrived is not what was published. Try again.")
    for own in wanted.values():
        own["data_offsets"] = [offset - start for offset in own["data_offsets"]]
    text = json.dumps(wanted).encode()
    return load(len(text).to_bytes(8, "little") + text + data)
