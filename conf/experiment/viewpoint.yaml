# @package _global_
# The viewpoint paper: linear SVMs on each of six feature groups, and a majority vote.
defaults:
  - /model@model.members.statistics: linear_svm
  - /model@model.members.curvelets: linear_svm
  - /model@model.members.wavelets: linear_svm
  - /model@model.members.edges: linear_svm
  - /model@model.members.lbp: linear_svm
  - /model@model.members.gbp: linear_svm

cost: 10
balance: 0.75  # how far the likelihoods discount how common a class is; 0 is the paper's
view: {fit: pad, trim: true}
features:
  statistics: {extractor: {kind: texture_statistics}}
  curvelets: {extractor: {kind: polar_fourier}}
  wavelets: {extractor: {kind: wavelet_energies}}
  edges: {extractor: {kind: edge_directions}}
  lbp: {extractor: {kind: uniform_lbp}}
  gbp: {extractor: {kind: global_binary_pattern}, part: m16}
model:
  kind: vote
  points: [1]
  ties: likelihood
  members:
    statistics: {member: {blocks: [statistics]}}
    curvelets: {member: {blocks: [curvelets]}}
    wavelets: {member: {blocks: [wavelets]}}
    edges: {member: {blocks: [edges]}}
    lbp: {member: {blocks: [lbp]}}
    gbp: {member: {blocks: [gbp]}}
