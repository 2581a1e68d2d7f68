# @package _global_
# Run 1: the ten descriptors and the bag of visual words.
defaults:
  - /features: [visual]
  - /model: svm
