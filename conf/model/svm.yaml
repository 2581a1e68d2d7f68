# Each block reduced on its own, the columns joined and standardised, then an RBF SVM with γ = 1/columns.
kind: fusion
blocks: all
reduce: {kind: pca}
joint: [{kind: standardise}]
head: {kind: svm, cost: 2, gamma: null}
