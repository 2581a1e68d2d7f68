# Arguments of Lightning's Trainer.
accelerator: auto  # cuda where there is one, else cpu
devices: 1
