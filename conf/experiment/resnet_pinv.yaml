# @package _global_
# Run 8: a linear head in closed form on a frozen network's 1,000 outputs.
defaults:
  - /features: [logits]
  - /model: pseudo_inverse

backbone: resnet152.a1_in1k
