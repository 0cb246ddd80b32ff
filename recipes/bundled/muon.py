"""The optimiser of the convolutions."""

import torch
from torch import nn


class Muon:
    """Momentum whose steps are made orthogonal (Jordan et al. 2024)."""

    def __init__(self, weights: list[nn.Parameter], precision: torch.dtype) -> None:
        self._precision = precision
        self.weights, self.momenta = weights, [torch.zeros_like(weight) for weight in weights]

    @torch.no_grad()
    def step(self, rate: float, decay: float) -> None:
        for weight, momentum in zip(self.weights, self.momenta, strict=True):
            assert weight.grad is not None
            momentum.lerp_(weight.grad, 0.07)
            update = weight.grad.lerp(momentum, 0.93).flatten(1)
            update = (update / (update.norm() + 1e-9)).to(self._precision)
            for _ in range(4):
                gram = update @ update.T
                update = 3.4445 * update + (2.0315 * gram @ gram - 4.775 * gram) @ update
            weight.mul_(1 - rate * decay).sub_(update.view(weight.shape), alpha=rate)
