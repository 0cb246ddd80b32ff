"""Builds the bundled model from the corpora: `python -m recipes.bundled CORPORA`."""
