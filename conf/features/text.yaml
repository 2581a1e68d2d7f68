caption:
  extractor: {kind: words, field: caption}
  family: text
  steps:
    - {kind: information_gain, top: 500}
    - {kind: bm25, k1: 1.25, b: 0.75}
  components: 40
fulltext:
  extractor: {kind: words, field: fulltext}
  family: text
  steps: ${..caption.steps}
  components: 40
