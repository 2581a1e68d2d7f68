"""Neural networks as extractors."""
