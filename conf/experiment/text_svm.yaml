# @package _global_
# Run 2: captions and full texts.
defaults:
  - /features: [text]
  - /model: svm
