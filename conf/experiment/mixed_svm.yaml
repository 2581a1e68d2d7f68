# @package _global_
# Run 3: runs 1 and 2 fused.
defaults:
  - /features: [visual, text]
  - /model: svm
