"""Networks and their fast training path. Importing a module here loads torch or Numba."""
