"""The HTTP service, behind the `serve` extra."""
