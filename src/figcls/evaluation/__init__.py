"""Metrics, model selection, ablation and comparison."""
