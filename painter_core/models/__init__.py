"""Making, keeping and promoting models."""
