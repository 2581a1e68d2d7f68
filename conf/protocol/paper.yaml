# @package _global_
# As close to the paper as its text allows.
working_size: null
ridge: 0
snapshot: 60

protocol:
  name: paper
  departures:
    - The PCA sizes of the visual blocks are ours. Only those of the text (40) and DeCAF (20) are the paper's.
    - The descriptors follow LIRE as published, without the authors' own changes, and FOH follows the paper's words.
    - BM25's inverse document frequency is log(N/n + 1), and information gain is taken on a word's presence.
    - The codebook's k-means is shortened, and on a CPU the nearest visual word is searched approximately.
    - Pretrained networks have timm's weights, not the original Caffe ones.
    - GoogLeNet's gradients are clipped, and its augmentation is ours.
    - The validation set is a grouped share of the training figures unless one is given, not the 2015 test set.
