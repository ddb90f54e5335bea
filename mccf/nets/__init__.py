"""Neural networks: their training loops, optimisers and fast scoring. Most modules here load torch or Numba.

Why it is fast
--------------
The networks are `torch.nn.Module`s that compiled code trains in place. It takes two exact shortcuts, which the
tests check against `torch.optim` and autograd to 1e-9:

- A batch touches few embedding rows, yet Adam's momentum moves them all. `nets/optimisers.py` skips idle rows, and
  makes up a row's missed steps with a short power series when it is next read.
- Most ReLUs soon fire for all of a batch or for none of it, so they are linear in that batch. `nets/backprop.py`
  uses this to shrink the backward pass.

For lists, `models/scoring.py` scores users in blocks on all cores. People with the same single rating share much of
the work. `nets/all_pairs.py` runs a whole network over a few dozen pairs at a time, in registers, for `ordinal`,
`hybrid` and the paper's networks. `models/paper/shortcut.py` multiplies out the layers of a tower whose units are
always on or always off, and checks that they are.
"""
