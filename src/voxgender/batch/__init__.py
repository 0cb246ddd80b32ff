"""Work over many files: finding them, spreading them over workers, and keeping the results."""
