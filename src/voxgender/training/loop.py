"""Fits one of the papers' networks, an epoch at a time, with a checkpoint after each."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from voxgender.architectures import OVER_FRAMES, SEFARA, Settings
from voxgender.results import Record
from voxgender.training.export import export_network
from voxgender.training.networks import Network, build

Rows = tuple[Sequence[np.ndarray] | np.ndarray, np.ndarray]  # features, and whether male

_CROP = 80  # frames: 2 s
_LEAST_UPDATES = 400  # by default a small corpus gets more epochs, to reach this


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch: int
    rate: float
    decay: float | None = None  # per epoch; None is a cosine, with the best epoch kept
    jitter: float = 0.0  # noise on the z-scores


def schedule_for(settings: Settings, rows: int) -> Schedule:
    if settings.recipe == "paper":
        schedule = (
            Schedule(200, 128, 1e-3, 1.0)
            if settings.paper is SEFARA
            else Schedule(4, 256, 1e-3, 0.1)
        )
    else:
        schedule = {
            "attention-bilstm": Schedule(30, 64, 3e-3),
            "attention-bilstm-frames": Schedule(15, 64, 3e-3, jitter=0.2),
            "transformer": Schedule(25, 64, 2e-3, jitter=0.2),
            "mlp": Schedule(60, 64, 2e-3, jitter=0.2),
        }.get(settings.arch, Schedule(60, 128, 2e-2, jitter=0.1))
        enough = math.ceil(_LEAST_UPDATES / math.ceil(rows / schedule.batch))
        schedule = replace(schedule, epochs=max(schedule.epochs, enough))
    return replace(schedule, epochs=settings.epochs or schedule.epochs)


class _Exported(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, features: Tensor) -> tuple[Tensor, ...]:
        logits, weights = self.network.attend(features)
        p_female = self.network.p_female(logits)
        return (p_female,) if weights is None else (p_female, weights)


def _tensor(features: Sequence[np.ndarray] | np.ndarray, rng: np.random.Generator) -> Tensor:
    """Rows as they are; sequences as a random crop of each, repeated if it is short."""
    if features[0].ndim == 2:
        starts = (rng.integers(max(1, len(frames) - _CROP + 1)) for frames in features)
        features = [
            frames.take(range(start, start + _CROP), axis=0, mode="wrap")
            for frames, start in zip(features, starts, strict=True)
        ]
    return torch.from_numpy(np.asarray(features, np.float32))


def fit_network(
    settings: Settings,
    train: Rows,
    validation: Rows,
    checkpoint: Path | None = None,
    on_epoch: Callable[[Record, int], None] | None = None,
) -> tuple[onnx.ModelProto, int, list[Record]]:
    """Return the graph, its number of parameters, and a record per epoch."""
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    schedule = schedule_for(settings, len(train[1]))
    torch.manual_seed(settings.seed)
    network = build(settings.arch, train[0][0].shape[-1], settings.recipe == "paper").to(device)
    optimiser = torch.optim.Adam(network.parameters(), schedule.rate, fused=True)
    history: list[Record] = []
    kept = network.state_dict()
    if checkpoint and checkpoint.exists():
        weights, moments, kept, history = torch.load(checkpoint, map_location=device)
        network.load_state_dict(weights)
        optimiser.load_state_dict(moments)
    male, held_male = (torch.from_numpy(rows[1]).long().to(device) for rows in (train, validation))
    held = _tensor(validation[0], np.random.default_rng(0)).to(device)
    tuned = schedule.decay is None
    balance = len(male) / (2 * male.bincount()) if tuned else torch.ones(2, device=device)
    for epoch in range(len(history), schedule.epochs):
        rng = np.random.default_rng([settings.seed, epoch])  # so that a resumed run is the same run
        torch.manual_seed(int(rng.integers(2**31)))
        cosine = (1 + math.cos(math.pi * epoch / schedule.epochs)) / 2
        factor = cosine if schedule.decay is None else schedule.decay**epoch
        optimiser.param_groups[0]["lr"] = schedule.rate * factor
        features, order = _tensor(train[0], rng).to(device), torch.randperm(len(male)).to(device)
        features = features + schedule.jitter * torch.randn_like(features)
        network.train()
        seen = []
        for batch in torch.split(order, schedule.batch):
            logits = network(features[batch])
            optimiser.zero_grad()
            (network.loss(logits, male[batch]) * balance[male[batch]]).mean().backward()  # type: ignore[no-untyped-call]
            if tuned:
                nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            seen.append(logits.detach())
        with torch.no_grad():
            judged = [network.eval()(batch) for batch in torch.split(held, 256)]
        record: Record = {"epoch": epoch + 1}
        for name, logits, labels in (("", seen, male[order]), ("validation_", judged, held_male)):
            losses = network.loss(torch.cat(logits), labels) * balance[labels]
            record[f"{name}loss"] = float(losses.mean())
            record[f"{name}accuracy"] = float(
                (torch.cat(logits).argmax(1) == labels).float().mean()
            )
        if not tuned or all(record["validation_loss"] < old["validation_loss"] for old in history):
            kept = copy.deepcopy(network.state_dict())
        history.append(record)
        if checkpoint:
            partial = checkpoint.with_suffix(".part")
            torch.save((network.state_dict(), optimiser.state_dict(), kept, history), partial)
            partial.replace(checkpoint)
        if on_epoch:
            on_epoch(record, schedule.epochs)
    network.load_state_dict(kept)
    outputs = ["p_female", "attention"] if "attention" in settings.arch else ["p_female"]
    graph = export_network(
        _Exported(network), held[:1].cpu(), outputs, settings.arch in OVER_FRAMES
    )
    return graph, sum(parameter.numel() for parameter in network.parameters()), history
