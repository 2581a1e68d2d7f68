# One process a GPU. For CPU processes, add trainer.accelerator=cpu trainer.devices=2.
accelerator: auto
devices: auto
num_nodes: 1
strategy: ddp
