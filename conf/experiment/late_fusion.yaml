# @package _global_
# Run 6: one SVM for each of the feature sets F1 to F4, combined by their top three probabilities.
defaults:
  - /features: [visual, text]
  - /model@model.members.text.member: svm
  - /model@model.members.bovw.member: svm
  - /model@model.members.colour.member: svm
  - /model@model.members.texture.member: svm

svm_probability: false  # true takes LibSVM's own probabilities, which need five more fits
model:
  kind: late_fusion
  top: 3
  members:
    text: &member
      kind: likelihood
      softmax: ${svm_probability}
      member: &svm {blocks: [text], head: {probability: "${svm_probability}"}}
    bovw: {<<: *member, member: {<<: *svm, blocks: [bovw]}}
    colour: {<<: *member, member: {<<: *svm, blocks: [colour]}}
    texture: {<<: *member, member: {<<: *svm, blocks: [texture]}}
