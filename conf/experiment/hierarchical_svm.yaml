# @package _global_
# Run 4: run 3 once for diagnostic against generic figures, and once inside each branch.
defaults:
  - /features: [visual, text]
  - /model@model.member: svm

model:
  kind: hierarchy
