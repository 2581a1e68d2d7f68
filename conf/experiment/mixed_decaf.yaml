# @package _global_
# Run 5: run 3 with a network's pooled activations.
defaults:
  - /features: [visual, text, decaf]
  - /model: svm

backbone: resnet152.a1_in1k
