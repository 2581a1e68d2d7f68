# The paper's run 7. docs/networks.md explains each setting.
epochs: 100
batch_size: 32
optimiser: sgd
rate: 0.01
momentum: 0.9
weight_decay: 0.0002
schedule: steps  # times 0.1 at each third of the epochs
warm_up: 0
clip: 10  # not in the paper: it tames the first steps, whose gradients are ten times the later ones
label_smoothing: 0
auxiliary_weight: 0.3
snapshot: best  # or last, or an epoch: the paper took 60

zoom: 0.1
shift: 0.05
rotation: 0
light: 0.05  # little: a pure white or black background says much about a figure
mirror: false
