"""Reading catalogs, and keeping their works."""
