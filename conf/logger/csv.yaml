# @package trainer.logger.csv
# +logger=csv also writes what a run logs into logs/. Any other Lightning logger is added in the same way.
_target_: lightning.pytorch.loggers.CSVLogger
save_dir: logs
name: ${name}
