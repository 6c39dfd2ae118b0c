"""Turning embeddings into calibrated answers."""
