"""The networks of Nassar, Jafar and Rahhal (2020).

Every layer ends in a ReLU, and weights start from N(0, 0.05²). Training uses Adam at 0.001, batches of 512 and the
MAE loss. The article leaves other details open, and we settle them as follows:

- Early stopping. Training runs for at most 100 epochs. It stops after 10 epochs without a validation gain of 1e-5,
  and restores the best weights. The validation set is 1.25% of the training rows (1% of all rows under five folds),
  but at least 200 rows or a tenth of them, whichever is less. The single network also stops by `max_rise`.
- Dead outputs. A ReLU output that is 0 for every input never recovers. We check for this after 16 steps and after
  each best epoch, and restart from a new seed, at most 5 times. A run that stays dead is marked in every table, and
  a run that diverges fails.
- Unseen users and items get the mean of the trained vectors, in both validation and prediction.
- Scales and blanks. Every scale is mapped onto 1 to 5. A blank criterion enters the overall network as its training
  mean.

`optimizer` picks any of the paper's six optimisers, with Keras 2.2's defaults. `lazy_embeddings` skips the steps of
embeddings that are not in the batch, as `SparseAdam` does. That is a different algorithm, so it is off by default.
"""
