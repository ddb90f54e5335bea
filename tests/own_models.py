"""Models as users write them."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

import mccf


@dataclass(frozen=True)
class Sizes(mccf.Settings):
    size: int = 4
    remark: str = mccf.setting("None", "Any text")


class Factors(mccf.Model):
    Options = Sizes
    version = 1

    def learn(self, ratings, context):
        net = self._net()
        optimiser = torch.optim.Adam(net.parameters(), 0.02, weight_decay=0.003)
        mean = ratings.overall.mean()
        for _ in range(60):
            optimiser.zero_grad()
            interaction = self._interaction(net, ratings.users, ratings.items)
            (interaction - torch.tensor(ratings.overall - mean)).square().mean().backward()
            optimiser.step()
        return {"net": net.state_dict(), "mean": mean}

    def _rebuild(self):
        self.net = self._net()
        self.net.load_state_dict(self.arrays["net"])

    def estimate(self, pairs):
        return mccf.Estimates(self.arrays["mean"] + self._interaction(self.net, pairs.users, pairs.items))

    def _net(self):
        counts = [len(self.trainset.user_ids), len(self.trainset.item_ids)]
        return torch.nn.ModuleList(torch.nn.Embedding(count + 1, self.settings.size, 0) for count in counts)

    def _interaction(self, net, users, items):
        return (net[0](torch.tensor(users) + 1) * net[1](torch.tensor(items) + 1)).mean(1)


class KeepsItsNet(Factors):
    version = 1

    def learn(self, ratings, context):
        self.net = self._net()
        return {"mean": 3.0}

    def _rebuild(self):
        pass


class Always(mccf.Model):
    def __init__(self, answer=3.0, log=None):
        self.answer = answer
        self.log = log

    def learn(self, ratings, context):
        if self.log:
            with Path(self.log).open("a") as file:
                file.write(".")
        return {}

    def estimate(self, pairs):
        return mccf.Estimates(np.full(len(pairs), self.answer))


class ByPrice(mccf.Model):
    version = 1

    def learn(self, ratings, context):
        return {"price": ratings.item_info["price"].mean()}

    def estimate(self, pairs):
        return mccf.Estimates(np.full(len(pairs), self.arrays["price"]))


class Counts(mccf.Model):
    def learn(self, ratings, context):
        return {"counts": np.append(np.bincount(ratings.items), 0)}

    def estimate(self, pairs):
        return mccf.Estimates(self.arrays["counts"][pairs.items])


class Blend(mccf.Model):
    def learn(self, ratings, context):
        return {"parts": [mccf.make_model(name).fit(ratings) for name in ("baseline", "item-median")]}

    def estimate(self, pairs):
        return mccf.Estimates(np.mean([part.estimate(pairs).expected for part in self.arrays["parts"]], axis=0))


class Faulty(Always):
    def learn(self, ratings, context):
        return {"share": 1 / 0}


class Fatal(Always):
    def learn(self, ratings, context):
        os._exit(1)
