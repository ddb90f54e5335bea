"""scikit-surprise's methods, and those that are built on them."""
