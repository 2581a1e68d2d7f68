logits:
  extractor: {kind: backbone, name: "${backbone}", precision: "${precision}"}
  part: logits
