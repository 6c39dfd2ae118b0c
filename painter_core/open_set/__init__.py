"""Open-set recognition: ranking a model's labels, and deciding when to give a name."""
