"""Runs a model: which figures are read when, what is cached, and what computes the networks."""
