"""Training, behind the `train` extra. Only this package imports torch and scikit-learn."""
