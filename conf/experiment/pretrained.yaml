# @package _global_
# The shipped model: `auto`, with drawn examples and a flag for bad cuts, and reduced by PCA so that it fits the package.
defaults:
  - auto

precision: bfloat16  # it will be run in every precision
data: {drawn: 30}
bad_cuts: {classes: [COMP, NONE], share: 0.02}
features:
  tokens: {components: 256}
  layout: {components: 128}
  siglip: {components: 256}
  fulltext: null
  meaning: null
model:
  members:  # the kernel divides by the number of columns, so these keep the widths that it has in `auto`
    tokens: {head: {sharpness: 0.06, landmarks: 3500}}
    layout: {head: {sharpness: 0.015, landmarks: 3500}}
    siglip: {head: {sharpness: 0.04, landmarks: 3500}}
