"""Frozen lists of works, with leak-free splits."""
