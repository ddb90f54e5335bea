"""The small networks' training loop, against torch's optimisers."""

import numpy as np
import pytest
import torch

from mccf.nets.descent import Trainer, linear_decay, shuffled_batches
from mccf.nets.schedule import EarlyStopping


def test_dense_weights_follow_torchs_adam_with_decay_and_a_falling_rate():
    random = np.random.default_rng(0)
    initial = {"weight": random.normal(size=(3, 2)), "bias": random.normal(size=2)}
    batches = [{name: random.normal(size=array.shape) for name, array in initial.items()} for _ in range(20)]
    trainer = Trainer(initial, weight_decay={"weight": np.array(0.3)})
    trainer.train(batches, linear_decay(0.1, 20), lambda weights, batch: batch)

    theirs = {name: torch.tensor(array) for name, array in initial.items()}
    adam = torch.optim.Adam([{"params": [theirs["weight"]], "weight_decay": 0.3}, {"params": [theirs["bias"]]}])
    for step, batch in enumerate(batches):
        for group, name in zip(adam.param_groups, theirs, strict=True):
            group["lr"] = 0.1 * (1 - step / 20)
            theirs[name].grad = torch.tensor(batch[name])
        adam.step()
    for name, expected in theirs.items():
        np.testing.assert_allclose(trainer.weights[name], expected, atol=1e-5)


def test_a_table_follows_torchs_sparse_adam_across_calls():
    random = np.random.default_rng(0)
    initial = {"table": random.normal(size=(9, 2)), "bias": np.zeros(1)}
    batches = [(random.integers(9, size=4), random.normal(size=(4, 2))) for _ in range(20)]

    def gradients(weights, batch):
        rows, values = batch
        return {"table": (rows, values.astype(np.float32)), "bias": np.zeros(1)}

    trainer = Trainer(initial, tables=["table"])
    for half in (batches[:10], batches[10:]):
        trainer.train(half, [0.1] * 10, gradients)

    table = torch.tensor(initial["table"])
    adam = torch.optim.SparseAdam([table], lr=0.1)
    for rows, values in batches:
        table.grad = torch.sparse_coo_tensor(rows[None], values, table.shape, check_invariants=True)
        adam.step()
    np.testing.assert_allclose(trainer.weights["table"], table, atol=1e-5)


def test_each_epoch_of_batches_holds_every_row_once():
    epochs = shuffled_batches(10, 4, 5, np.random.default_rng(0)).reshape(2, 10)
    assert np.sort(epochs).tolist() == [list(range(10))] * 2
    assert epochs[0].tolist() != epochs[1].tolist()


@pytest.mark.parametrize(("min_gain", "best_epoch", "last_epoch"), [(0, 2, 4), (0.1, 1, 3)])
def test_early_stopping_counts_only_gains_that_are_large_enough(min_gain, best_epoch, last_epoch):
    stopping = EarlyStopping(patience=2, min_gain=min_gain)
    for epoch, loss in enumerate([3, 2, 1.95, 2, 2, 0]):
        stopping.record(epoch, loss)
        if stopping.should_stop(epoch):
            break
    assert (stopping.best_epoch, epoch) == (best_epoch, last_epoch)
