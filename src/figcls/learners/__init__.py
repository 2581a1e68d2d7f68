"""Maths on matrices."""
