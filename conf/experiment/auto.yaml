# @package _global_
# Ours: kernel ridge heads on frozen networks' tokens and on the text, stacked out of fold. docs/auto.md explains it.
defaults:
  - /model@model.members.tokens: kernel_ridge
  - /model@model.members.layout: kernel_ridge
  - /model@model.members.caption: kernel_ridge
  - /model@model.members.fulltext: kernel_ridge
  - /model@model.members.meaning: kernel_ridge
  - /model@model.members.siglip: kernel_ridge

backbone: vit_small_patch14_dinov2.lvd142m
second_backbone: vit_base_patch16_siglip_224.v2_webli  # for doubtful figures; with another `backbone`, only if it is named too
text_encoder: sentence-transformers/all-MiniLM-L6-v2
features:
  tokens:
    extractor: {kind: tokens, name: "${backbone}", precision: "${precision}"}
    part: tokens
    steps: [{kind: standardise}]
  layout: {extractor: "${..tokens.extractor}", part: layout, steps: [{kind: standardise}]}
  summary: {extractor: "${..tokens.extractor}", part: summary}
  siglip:
    extractor: {kind: embedding, name: "${second_backbone}", precision: "${precision}"}
    steps: [{kind: standardise}]
  embedding:
    extractor: {kind: embedding, name: "${second_backbone}", precision: "${precision}"}
    part: embedding
    needs: siglip
  caption:
    extractor: {kind: words, field: caption, parted: true, most: 30000, most_a_text: 300}
    steps: [{kind: tfidf, power: 0.5}]
  keywords: {extractor: {kind: keywords}, part: named, needs: caption}
  other_panels: {extractor: {kind: keywords}, part: others, needs: caption}
  fulltext:
    extractor: {kind: words, field: fulltext, parted: true, most: 30000, most_a_text: 300}
    steps: [{kind: tfidf, power: 0.5}]
  meaning:
    extractor: {kind: meaning, field: fulltext, name: "${text_encoder}"}
    steps: [{kind: standardise}]
model:
  kind: stack
  optional: [[caption, keywords], fulltext, meaning]
  shared_by: other_panels
  second: [siglip, looks]
  sure: 0.95
  members:
    tokens: {blocks: [tokens]}
    layout: {blocks: [layout]}
    caption: {blocks: [caption]}
    fulltext: {blocks: [fulltext]}
    meaning: {blocks: [meaning], head: {sharpness: 0.25}}
    siglip: {blocks: [siglip]}
    looks: {kind: zero_shot, blocks: [embedding], network: "${second_backbone}", scale: 20}
    keywords: {kind: named, blocks: [keywords], scale: 0.5}
novelty: {block: summary, neighbours: 3, share: 0.02}
