logits:
  extractor: {kind: backbone, name: "${backbone}", size: "${network_size}", precision: "${precision}"}
  part: logits
