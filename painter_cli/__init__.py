"""The `painter` command."""
