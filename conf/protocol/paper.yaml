# @package _global_
# As close to each paper as its text allows.
working_size: null
view: {fit: stretch, trim: false}
precision: float32
ridge: 0
svm_probability: true
snapshot: 60
data: {val_share: 0}
balance: 0

protocol:
  name: paper
  departures:  # a run lists those that name its experiment
    - text: The sizes to which the visual blocks are reduced are ours.
      experiments: &visual [visual_svm, mixed_svm, hierarchical_svm, mixed_decaf, late_fusion, mixed_nmf, ensemble]
    - text: The descriptors follow LIRE as published, without the authors' own changes, and FOH follows the paper's words.
      experiments: *visual
    - text: The codebook's k-means is shortened, and on a CPU the nearest visual word is searched approximately.
      experiments: *visual
    - text: BM25's inverse document frequency is log(N/n + 1), and information gain is taken on a word's presence.
      experiments: [text_svm, visual_svm, mixed_svm, hierarchical_svm, mixed_decaf, late_fusion, mixed_nmf, ensemble]
    - text: The pretrained network has timm's weights, not the original Caffe ones.
      experiments: [mixed_decaf, resnet_pinv, ensemble]
    - text: NMF's start and number of iterations are ours.
      experiments: [mixed_nmf, ensemble]
    - text: GoogLeNet's gradients are clipped, and its augmentation and batch size are ours.
      experiments: [googlenet_prelu]
    - text: The wavelet features, the other groups' details, m and the SVMs' C are ours, as our copy lacks them.
      experiments: [viewpoint]
    - text: The score is by grouped folds, unless analysis.leave_one_out=sample asks for the paper's slower one.
      experiments: [viewpoint]
    - text: This experiment is not in either paper.
      experiments: [auto, finetune]
