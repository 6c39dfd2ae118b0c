"""Prefect tasks: the domain's steps, with retries, progress and artifacts."""
