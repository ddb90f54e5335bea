from mccf.nets.schedule import EarlyStopping


def test_three_epochs_well_above_the_best_stop_training_before_the_patience():
    def last_epoch(losses, max_rise):
        stopping = EarlyStopping(patience=6, max_rise=max_rise)
        for epoch, loss in enumerate(losses):
            stopping.record(epoch, loss)
            if stopping.should_stop(epoch):
                return epoch

    losses = [1.0, 1.1, 1.01, 1.1, 1.1, 1.1, 1.1]
    assert (last_epoch(losses, 0.05), last_epoch(losses, 0)) == (5, 6)
