"""Scoring models on labelled works."""
