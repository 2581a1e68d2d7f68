# @package _global_
# Run 10: runs 5, 3, 8 and 9 give 5, 3 and 1 points to their first three classes. Run 5 settles ties.
defaults:
  - /features: [visual, text, decaf, logits]
  - /model@model.members.mixed_decaf: svm
  - /model@model.members.mixed_svm: svm
  - /model@model.members.resnet_pinv: pseudo_inverse
  - /model@model.members.mixed_nmf: nmf_svm

backbone: resnet152.a1_in1k
svm_probability: false  # true ranks an SVM's classes by LibSVM's probabilities, which need five more fits
model:
  kind: vote
  points: [5, 3, 1]
  members:
    mixed_decaf: {blocks: [colour, texture, bovw, text, decaf], head: {probability: "${svm_probability}"}}
    mixed_svm: {blocks: [colour, texture, bovw, text], head: {probability: "${svm_probability}"}}
    mixed_nmf: {blocks: [colour, texture, bovw, text], head: {probability: "${svm_probability}"}}
