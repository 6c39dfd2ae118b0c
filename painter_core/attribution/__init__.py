"""Attributing folders."""
