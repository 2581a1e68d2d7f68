# Any pretrained timm network, on about a thousand figures. docs/networks.md explains each setting.
epochs: 6
batch_size: 16
optimiser: adamw
rate: auto  # 0.001 for networks with batch norm (ResNets), 0.00003 for others (ViTs)
momentum: 0.9
weight_decay: 0.01
schedule: cosine
warm_up: 0.1
clip: 5
label_smoothing: 0.1
auxiliary_weight: 0.3
snapshot: last  # the rate ends at zero, so a better score earlier on a small validation set is mostly chance

zoom: 0.1
shift: 0.05
rotation: 0
light: 0.1
mirror: false
