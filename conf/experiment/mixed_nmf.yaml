# @package _global_
# Run 9: run 3 with NMF in PCA's place.
defaults:
  - /features: [visual, text]
  - /model: nmf_svm
