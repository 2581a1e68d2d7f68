decaf:
  extractor: {kind: backbone, name: "${backbone}", size: "${network_size}", precision: "${precision}"}
  part: pooled
  components: 20
