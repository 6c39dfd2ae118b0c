"""Turning images into embeddings."""
