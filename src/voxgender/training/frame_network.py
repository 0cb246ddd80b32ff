"""The bundled network: power spectra in, scores for every 80 ms out."""

import numpy as np
import torch
from torch import Tensor, nn

from voxgender.audio import RATE
from voxgender.features.spectrogram import BINS
from voxgender.scoring import STRIDE

BANDS = 80
_LOUDEST_REACH = 15  # spectra
_RANGE = 15.0  # nepers of power kept under the loudest nearby band: 65 dB
_RUMBLE = 3.0  # nepers kept over it, in the bands below the voice, which do not set the level
_FLOOR = 1e-14  # power of digital silence
_VOICE_BANDS = slice(5, None)  # from 170 Hz
_SILENCE = np.log(10 ** (-55 / 10))  # sound below -55 dB of full scale is silence, not noise
_CLEARLY_A_CHILD = 1.5  # log-odds; many a young woman is near 0


def mel_filters(low: float = 50.0, high: float = 7600.0) -> np.ndarray:
    """Triangles on the HTK mel scale, as (BINS, BANDS); none is narrower than a bin."""
    mels = np.linspace(np.log1p(low / 700), np.log1p(high / 700), BANDS + 2)
    edges, hertz = 700 * np.expm1(mels), np.linspace(0, RATE / 2, BINS)
    widths = np.maximum((edges[2:] - edges[:-2]) / 2, hertz[1])
    return np.asarray((1 - np.abs(hertz[:, None] - edges[1:-1]) / widths).clip(0), np.float32)


def _unit(
    inputs: int,
    outputs: int,
    kernel: tuple[int, int],
    stride: tuple[int, int] = (1, 1),
    dilation: int = 1,
) -> nn.Sequential:
    """Convolution, batch normalisation and ReLU. Only the second axis is dilated."""
    padding = ((kernel[0] - 1) // 2, dilation * (kernel[1] // 2))
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, (1, dilation), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _block(width: int, dilation: int) -> nn.Sequential:
    """Time is the second axis here: CPU kernels are twice as fast along it."""
    return _unit(width, width, (1, 3), dilation=dilation) + _unit(width, width, (1, 1))[:-1]


class FrameNetwork(nn.Module):
    """Maps (batch, spectra, BINS) to (batch, spectra / STRIDE, 6).

    The scores are log-probabilities of speech, music, noise and silence, then the log-odds that
    speech sounds female, and that it sounds like a child.
    """

    filters: Tensor

    def __init__(self, width: int = 160) -> None:
        super().__init__()
        self.register_buffer("filters", torch.from_numpy(mel_filters()))
        self.spectral = nn.Sequential(
            _unit(1, 16, (4, 5), (2, 1)),
            _unit(16, 32, (3, 3), (1, 2)),
            _unit(32, 32, (3, 3), (1, 2)),
            _unit(32, 48, (4, 3), (2, 2)),
        )
        self.project = _unit(48 * BANDS // 8, width, (1, 1))
        self.temporal = nn.ModuleList(_block(width, dilation) for dilation in (1, 2, 4, 8, 1))
        self.sound = nn.Linear(width, 3)
        self.voice = nn.Linear(width, 2)
        self.young = nn.Linear(width, 1)

    def embed(self, mel: Tensor) -> Tensor:
        """(batch, spectra, BANDS) of power to (batch, frames, width), whatever the gain."""
        log = (mel + _FLOOR).log()
        loudest = log[..., _VOICE_BANDS].amax(2, keepdim=True).transpose(1, 2)
        loudest = nn.functional.max_pool1d(loudest, 2 * _LOUDEST_REACH + 1, 1, _LOUDEST_REACH)
        relative = (log - loudest.transpose(1, 2)).clamp(-_RANGE, _RUMBLE) / 4 + 2
        maps = self.spectral(relative[:, None]).permute(0, 2, 3, 1)
        hidden = self.project(maps.flatten(2)[:, None].permute(0, 3, 1, 2))
        for layer in self.temporal:
            hidden = (hidden + layer(hidden)).relu()
        embedding: Tensor = hidden.squeeze(2).transpose(1, 2)
        return embedding

    def voices(self, hidden: Tensor) -> Tensor:
        """The log-odds of female, and of a child.

        Girls and boys both lie beyond women, so parting them takes a layer of its own.
        """
        female, child = self.voice(hidden).split(1, 2)
        clearly = (child.detach() - _CLEARLY_A_CHILD).sigmoid()
        return torch.cat([female + clearly * self.young(hidden), child], 2)

    def forward(self, power: Tensor) -> tuple[Tensor, Tensor]:
        """Return the scores and the embedding that they are read from."""
        mel = power @ self.filters
        hidden = self.embed(mel)
        speech, music, noise = self.sound(hidden).softmax(2).split(1, 2)
        level = nn.functional.avg_pool1d(mel.sum(2)[:, None], STRIDE).transpose(1, 2)
        loud = ((level + _FLOOR).log() - _SILENCE).clamp(-8, 8)
        other = noise * torch.cat([loud, -loud], 2).sigmoid()
        sound = (torch.cat([speech, music, other], 2) + 1e-12).log()
        return torch.cat([sound, self.voices(hidden)], 2), hidden
