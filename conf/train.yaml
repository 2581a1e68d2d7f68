defaults:
  - _self_
  - data: default
  - trainer: default
  - experiment: auto
  - protocol: default
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

name: ${hydra:runtime.choices.experiment}
out: null  # the run folder; by default the first free one of runs/<experiment>, runs/<experiment>-2, …
overwrite: false
seed: 0
cache: true  # keep features on disk
folds: 5  # grouped folds, for calibration and the out-of-fold scores

base: auto  # a model to correct, whose classes are kept; by default the one that `figcls sort` used for the data
backbone: null  # a timm name or a folder of weights, in the experiments that have one
network_size: 224  # the side at which networks see a figure; `auto` chooses its own
precision: auto  # of the networks: int8, bfloat16 or float32; auto is the quickest that keeps the answers
working_size: 256  # the side at which descriptors see a figure; null is the figure's own size
view: {size: "${working_size}", fit: stretch, trim: false}  # fit: pad keeps the aspect ratio; trim cuts blank margins
ridge: auto  # of the pseudo-inverse; 0 is the paper's rule
snapshot: best  # of GoogLeNet; or an epoch
codebook: null  # an earlier run whose visual words to reuse
transductive: false  # true fits PCA and NMF on the training and test figures together
predict_unlabelled: 2000  # past this many, unlabelled figures are left to `figcls predict`

analysis:
  selection: false  # the paper's Equation 1
  k_fold: false  # refit in grouped folds, also where the out-of-fold scores come in closed form
  ablation: false  # its Table 2
  leave_one_out: null  # sample or group

features: {}
model: {}
novelty: null
bad_cuts: null  # labels that mark a badly cut panel, from which the model learns `doubtful_cut`
fit: null

hydra:  # figcls writes the run folder itself
  output_subdir: null
  run: {dir: .}
  sweep: {dir: "${at_home:${out}}", subdir: "${hydra.job.num}"}
  job: {chdir: false}
  help:
    template: |
      Train a model:  figcls train experiment=auto data.path=figures/ out=runs/a

      Any setting below is changed as name=value, and --multirun tries each of name=a,b,c.

      $APP_CONFIG_GROUPS
      $CONFIG
