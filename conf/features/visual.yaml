# A block is an extractor's output. Its `steps` are fitted first, then PCA or NMF takes it down to `components`.
acc: {extractor: {kind: acc}, family: colour, components: 10}
cedd: {extractor: {kind: cedd}, family: colour, components: 10}
fcth: {extractor: {kind: fcth}, family: colour, components: 5}
foh: {extractor: {kind: foh}, family: colour, components: 5}
lbf: {extractor: {kind: lbf}, family: colour, steps: [{kind: standardise}], components: 9}
centrist: {extractor: {kind: centrist}, family: texture, steps: [{kind: shares}], components: 10}
ehd: {extractor: {kind: ehd}, family: texture, components: 10}
phog: {extractor: {kind: phog}, family: texture, components: 10}
rilbp: {extractor: {kind: rilbp}, family: texture, components: 5}
tamura: {extractor: {kind: tamura}, family: texture, steps: [{kind: standardise}], components: 5}
bovw:
  extractor: {kind: bovw, words: 10000, colour: opponent, exact: false}
  steps:
    - {kind: information_gain, threshold: 0.05, at_least: 1000}
    - {kind: bm25}
  components: 50
