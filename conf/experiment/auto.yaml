# @package _global_
# Ours: kernel ridge heads on a frozen network's tokens and on the text, stacked out of fold.
defaults:
  - /model@model.members.tokens: kernel_ridge
  - /model@model.members.layout: kernel_ridge
  - /model@model.members.caption: kernel_ridge
  - /model@model.members.fulltext: kernel_ridge
  - /model@model.members.meaning: kernel_ridge

backbone: vit_small_patch14_dinov2.lvd142m
text_encoder: sentence-transformers/all-MiniLM-L6-v2
features:
  tokens:
    extractor: {kind: tokens, name: "${backbone}", precision: "${precision}"}
    part: tokens
    steps: [{kind: standardise}]
  layout: {extractor: "${..tokens.extractor}", part: layout, steps: [{kind: standardise}]}
  summary: {extractor: "${..tokens.extractor}", part: summary}
  caption:
    extractor: {kind: words, field: caption, parted: true, most: 30000, most_a_text: 300}
    steps: [{kind: tfidf, power: 0.5}]
  fulltext:
    extractor: {kind: words, field: fulltext, parted: true, most: 30000, most_a_text: 300}
    steps: [{kind: tfidf, power: 0.5}]
  meaning:
    extractor: {kind: meaning, field: fulltext, name: "${text_encoder}"}
    steps: [{kind: standardise}]
model:
  kind: stack
  optional: [caption, fulltext, meaning]
  members:
    tokens: {blocks: [tokens]}
    layout: {blocks: [layout]}
    caption: {blocks: [caption]}
    fulltext: {blocks: [fulltext]}
    meaning: {blocks: [meaning], head: {sharpness: 0.25}}
novelty: {block: summary, neighbours: 3, share: 0.02}
