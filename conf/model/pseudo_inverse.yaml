kind: fusion
blocks: [logits]
head: {kind: pseudo_inverse, ridge: "${ridge}"}
