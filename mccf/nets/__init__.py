"""Neural networks: their training loops, optimisers and fast scoring. Most modules here load torch or Numba."""
