decaf:
  extractor: {kind: backbone, name: "${backbone}", precision: "${precision}"}
  part: pooled
  components: 20
