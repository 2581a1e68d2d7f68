"""Embed the `looks` of data/descriptions.yaml with SigLIP's text encoder, so that users need not download that.

`python tools/embed_looks.py` needs the `dev` extra, and downloads 1.5 GB.
"""

import torch
import torch.nn.functional as F
from safetensors.torch import save_file
from transformers import AutoTokenizer, SiglipTextModel

from figcls.data.descriptions import descriptions
from figcls.features.networks.pinned import SIGLIP, SOURCES
from figcls.models.classifiers.priors import LOOKS

source, vectors = SOURCES[SIGLIP], {}
tokenizer = AutoTokenizer.from_pretrained(source.repository, revision=source.revision)
encoder = SiglipTextModel.from_pretrained(source.repository, revision=source.revision).eval()
for code, own in descriptions().items():
    # The encoder was trained on lower case, padded to 64 tokens.
    tokens = tokenizer(
        [look.lower() for look in own["looks"]], padding="max_length", max_length=64, return_tensors="pt"
    )
    with torch.no_grad():
        vectors[code] = F.normalize(encoder(tokens.input_ids).pooler_output).half()
LOOKS.mkdir(parents=True, exist_ok=True)
save_file(vectors, LOOKS / f"{SIGLIP}.safetensors")
