"""The paper's networks: optional embeddings, joined, under a tower of ReLU layers."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn

from mccf.compiled import aligned_zeros
from mccf.storage.files import Arrays

INITIAL_DEVIATION = 0.05


class Tower(nn.Module):
    """`widths` runs from the input to the output. Every layer, the last too, ends in a ReLU.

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

        def draw(*shape: int) -> torch.Tensor:
            memory = aligned_zeros(shape, torch.empty(0, dtype=dtype).numpy().dtype)  # NumPy's is in huge pages
            return torch.from_numpy(memory).normal_(0, INITIAL_DEVIATION, generator=generator)

        self.widths = list(widths)
        self.probability = probability
        self.tables = nn.ModuleList(
            nn.Embedding.from_pretrained(draw(size, widths[0] // len(table_sizes)), freeze=False)
            for size in table_sizes
        )
        self.flat = draw(sum((inputs + 1) * outputs for inputs, outputs in pairwise(widths)))
        self.layers = nn.ModuleList()
        start = 0
        for inputs, outputs in pairwise(widths):
            layer = nn.Linear(inputs, outputs, device="meta")
            weight, bias = self.flat[start : start + (inputs + 1) * outputs].split([inputs * outputs, outputs])
            if probability:
                weight *= (2 / inputs) ** 0.5 / INITIAL_DEVIATION
            layer.weight = nn.Parameter(weight.view(outputs, inputs))
            layer.bias = nn.Parameter(bias.zero_())
            self.layers.append(layer)
            start += (inputs + 1) * outputs

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        if self.tables:
            inputs = torch.cat([table(inputs[:, column]) for column, table in enumerate(self.tables)], dim=1)
        *hidden, last = self.layers
        for layer in hidden:
            inputs = torch.relu(layer(inputs))
        return torch.sigmoid(last(inputs)) if self.probability else torch.relu(last(inputs))

    def arrays(self) -> Arrays:
        """The parameters by name, sharing their memory."""
        return {name: parameter.detach().numpy() for name, parameter in self.named_parameters()}
