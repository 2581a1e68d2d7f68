# @package _global_
# Any pretrained timm network, fine-tuned.
defaults:
  - /fit: finetune

backbone: resnet50.a1_in1k
data: {val_share: 0.1}
features:
  network:
    extractor: {kind: backbone, name: "${backbone}", size: "${network_size}", precision: "${precision}"}
    part: logits
model: {kind: logits, blocks: all}
