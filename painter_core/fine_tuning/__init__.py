"""Fine-tuning a backbone on a dataset."""
