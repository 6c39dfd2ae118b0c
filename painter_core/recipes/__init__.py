"""Recipes: what a model is made of."""
