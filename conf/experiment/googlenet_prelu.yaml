# @package _global_
# Run 7: GoogLeNet with PReLU and Xavier weights, from scratch.
defaults:
  - /fit: googlenet

data: {val_share: 0.1}
features:
  network:
    extractor: {kind: googlenet, size: "${network_size}", activation: prelu, init: xavier, precision: "${precision}"}
    part: logits
model: {kind: logits, blocks: all}
fit:
  snapshot: ${snapshot}
