"""A synthetic collection to try painter on."""
