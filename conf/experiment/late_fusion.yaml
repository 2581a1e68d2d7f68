# @package _global_
# Run 6: one SVM for each of the feature sets F1 to F4, combined by their top three probabilities.
defaults:
  - /features: [visual, text]
  - /model@model.members.text.member: svm
  - /model@model.members.bovw.member: svm
  - /model@model.members.colour.member: svm
  - /model@model.members.texture.member: svm

model:
  kind: late_fusion
  top: 3
  members:
    text: {kind: likelihood, member: {blocks: [text]}}
    bovw: {kind: likelihood, member: {blocks: [bovw]}}
    colour: {kind: likelihood, member: {blocks: [colour]}}
    texture: {kind: likelihood, member: {blocks: [texture]}}
