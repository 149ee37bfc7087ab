"""The vendors' data: data/*.yml, its model and its loader."""
