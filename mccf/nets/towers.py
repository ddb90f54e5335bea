"""The paper's networks: optional embeddings, joined, under a tower of ReLU layers."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn

from mccf.compiled import aligned_zeros
from mccf.storage.files import Arrays

INITIAL_DEVIATION = 0.05


class Tower(nn.Module):
    """A multilayer perceptron. `widths` runs from the input to the output, and even the last layer ends in a ReLU.

    With `probability` it is a classifier: the last layer ends in a sigmoid, and weights start as He et al.'s.
    With `table_sizes`, the input is a column of ids for each table, and the tables share the first width.
    All layer parameters are views of `flat`, so that compiled code can train them in place.
    """

    def __init__(
        self,
        widths: Sequence[int],
        table_sizes: Sequence[int],
        seed: int,
        dtype: torch.dtype = torch.float32,
        probability: bool = False,
    ) -> None:
        super().__init__()
        generator = torch.Generator().manual_seed(seed)
        numpy_dtype = torch.empty(0, dtype=dtype).numpy().dtype

        def draw(*shape: int) -> torch.Tensor:
            memory = aligned_zeros(shape, numpy_dtype)  # NumPy's is in huge pages
            return torch.from_numpy(memory).normal_(0, INITIAL_DEVIATION, generator=generator)

        self.widths = list(widths)
        self.probability = probability
        self.tables = nn.ModuleList()
        for size in table_sizes:
            vectors = draw(size, widths[0] // len(table_sizes))
            self.tables.append(nn.Embedding.from_pretrained(vectors, freeze=False))

        layer_sizes = [(inputs + 1) * outputs for inputs, outputs in pairwise(widths)]
        self.flat = draw(sum(layer_sizes))
        self.layers = nn.ModuleList()
        for (inputs, outputs), parameters in zip(pairwise(widths), self.flat.split(layer_sizes), strict=True):
            layer = nn.Linear(inputs, outputs, device="meta")
            weight, bias = parameters.split([inputs * outputs, outputs])
            if probability:
                weight *= (2 / inputs) ** 0.5 / INITIAL_DEVIATION
            layer.weight = nn.Parameter(weight.view(outputs, inputs))
            layer.bias = nn.Parameter(bias.zero_())
            self.layers.append(layer)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        """Return the outputs as torch computes them, which is what the compiled passes are tested against."""
        if self.tables:
            embeddings = [table(inputs[:, column]) for column, table in enumerate(self.tables)]
            inputs = torch.cat(embeddings, dim=1)
        *hidden, last = self.layers
        for layer in hidden:
            inputs = torch.relu(layer(inputs))
        activation = torch.sigmoid if self.probability else torch.relu
        return activation(last(inputs))

    def arrays(self) -> Arrays:
        """Return the parameters by name, sharing their memory."""
        return {name: parameter.detach().numpy() for name, parameter in self.named_parameters()}
