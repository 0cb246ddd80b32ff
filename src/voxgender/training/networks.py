"""The papers' networks. Each maps features to (batch, 2) logits: female, then male."""

import torch
from torch import Tensor, nn


class Network(nn.Module):
    sigmoids = False  # paper 1 ends in two sigmoids; the others in a softmax

    def loss(self, logits: Tensor, male: Tensor) -> Tensor:
        """One value per row."""
        if self.sigmoids:
            targets = nn.functional.one_hot(male, 2).float()
            losses = nn.functional.binary_cross_entropy_with_logits(
                logits, targets, reduction="none"
            )
            return losses.mean(1)
        return nn.functional.cross_entropy(logits, male, reduction="none")

    def p_female(self, logits: Tensor) -> Tensor:
        return (nn.functional.logsigmoid(logits) if self.sigmoids else logits).softmax(1)[:, 0]

    def attend(self, features: Tensor) -> tuple[Tensor, Tensor | None]:
        """The logits, and the weight of each step if the network has attention."""
        return self(features), None


class Attention(nn.Module):
    """score = tanh(w . h + b); the output is the softmax-weighted sum of the steps h."""

    def __init__(self, width: int, biases: int) -> None:
        super().__init__()
        self.vector = nn.Parameter(nn.init.xavier_uniform_(torch.empty(width, 1)))
        self.bias = nn.Parameter(torch.zeros(biases))

    def forward(self, steps: Tensor) -> tuple[Tensor, Tensor]:
        scores = ((steps @ self.vector)[..., 0] + self.bias).tanh().exp()
        weights = scores / (scores.sum(1, keepdim=True) + 1e-7)
        return (steps * weights[..., None]).sum(1), weights


def _dense(*widths: int, dropout: float) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in zip(widths, widths[1:], strict=False):
        layers += [nn.Linear(inputs, outputs), nn.ReLU(), nn.Dropout(dropout)]
    return nn.Sequential(*layers, nn.Linear(widths[-1], 2))


def _initialise_as_keras(network: nn.Module) -> None:
    for name, parameter in network.named_parameters():
        if "weight_hh" in name:
            nn.init.orthogonal_(parameter)
        elif "weight" in name:
            nn.init.xavier_uniform_(parameter)
        elif "bias" in name:
            nn.init.zeros_(parameter)
            if "bias_ih" in name:
                nn.init.ones_(parameter.view(4, -1)[1])  # the forget gate


class _Attentive(Network):
    sigmoids = True

    def forward(self, features: Tensor) -> Tensor:
        return self.attend(features)[0]


class AttentionBiLSTM(_Attentive):
    """Paper 1 as released: each of the 68 statistics is one step of a sequence."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.both_ways = nn.LSTM(1, 64, batch_first=True, bidirectional=True)
        self.dropout = nn.Dropout(0.5)
        self.onward = nn.LSTM(128, 128, batch_first=True)
        self.attention = Attention(128, biases=features)
        self.dense = _dense(128, 128, 64, 32, dropout=0.4)
        _initialise_as_keras(self)

    def attend(self, features: Tensor) -> tuple[Tensor, Tensor]:
        steps = self.dropout(self.both_ways(features[..., None])[0])
        summary, weights = self.attention(self.onward(steps)[0])
        return self.dense(summary), weights


class AttentionBiLSTMFrames(_Attentive):
    """Paper 1 as described: BiLSTM over frames, attention over time, LSTM, dense layers."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.both_ways = nn.LSTM(features, 128, batch_first=True, bidirectional=True)
        self.attention = Attention(256, biases=1)
        self.onward = nn.LSTM(256, 128, batch_first=True)
        self.dense = _dense(128, 128, 64, 32, dropout=0.5)
        _initialise_as_keras(self)

    def attend(self, features: Tensor) -> tuple[Tensor, Tensor]:
        summary, weights = self.attention(self.both_ways(features)[0])
        return self.dense(self.onward(summary[:, None])[0][:, 0]), weights


class MLP(Network):
    """The baseline of paper 1's notebook, with its 25,602 parameters. The dropout is ours."""

    sigmoids = True

    def __init__(self, features: int) -> None:
        super().__init__()
        self.dense = _dense(features, 128, 128, dropout=0.4)
        _initialise_as_keras(self)

    def forward(self, features: Tensor) -> Tensor:
        logits: Tensor = self.dense(features)
        return logits


class _EncoderLayer(nn.Module):
    """Written out, since torch's own layer exports with its length fixed."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.shape = 3, heads, width // heads
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Linear(width, width)
        self.feed = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def forward(self, steps: Tensor) -> Tensor:
        parts = self.project(steps).reshape(steps.shape[0], -1, *self.shape).permute(2, 0, 3, 1, 4)
        mixed = nn.functional.scaled_dot_product_attention(parts[0], parts[1], parts[2])
        steps = steps + self.merge(mixed.transpose(1, 2).flatten(2))
        result: Tensor = steps + self.feed(steps)
        return result


class Transformer(Network):
    """Paper 1's future work. A convolution over neighbouring frames stands in for positions."""

    def __init__(self, features: int, width: int = 64) -> None:
        super().__init__()
        self.stem = nn.Conv1d(features, width, 5, stride=2, padding=2)
        self.encoder = nn.Sequential(_EncoderLayer(width, 4), _EncoderLayer(width, 4))
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Dropout(0.2), nn.Linear(width, 2))

    def forward(self, features: Tensor) -> Tensor:
        steps = self.stem(features.transpose(1, 2)).transpose(1, 2)
        logits: Tensor = self.head(self.encoder(steps).mean(1))
        return logits


class StackedLSTM(Network):
    """Paper 2. As printed, each feature is one step; that learns worse than one step of all."""

    def __init__(self, features: int, both_ways: bool, as_printed: bool) -> None:
        super().__init__()
        self.step = 1 if as_printed else features
        self.first = nn.LSTM(self.step, 50, batch_first=True, bidirectional=both_ways)
        self.second = nn.LSTM(100 if both_ways else 50, 50, batch_first=True)
        self.dense = nn.Linear(50, 2)

    def forward(self, features: Tensor) -> Tensor:
        steps = features.reshape(features.shape[0], -1, self.step)
        logits: Tensor = self.dense(self.second(self.first(steps)[0])[0][:, -1])
        return logits


def build(arch: str, features: int, as_printed: bool = False) -> Network:
    if arch in ("bilstm-lstm", "lstm-lstm"):
        return StackedLSTM(features, arch == "bilstm-lstm", as_printed)
    return {
        "attention-bilstm": AttentionBiLSTM,
        "attention-bilstm-frames": AttentionBiLSTMFrames,
        "mlp": MLP,
        "transformer": Transformer,
    }[arch](features)
