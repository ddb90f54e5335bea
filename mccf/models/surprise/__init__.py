"""Methods that scikit-surprise fits."""
