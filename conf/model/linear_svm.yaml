# One-versus-all linear SVMs with Platt likelihoods.
kind: likelihood
balance: ${balance}
member:
  kind: fusion
  blocks: ???
  joint: [{kind: standardise}]
  head: {kind: linear_svm, cost: "${cost}"}
