"""One training run: its settings, its data, the Lightning modules that fit a model, and its files."""
