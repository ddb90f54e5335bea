"""Networks, their fast training path and their fast scoring. Most modules here load torch or Numba."""
