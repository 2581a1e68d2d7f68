"""Plots, and the HTML pages and TensorBoard events that show them."""
