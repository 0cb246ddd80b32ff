"""The pretrained networks that the teacher listens with: Whisper's early layers and Resemblyzer."""

from collections.abc import Callable, Iterable
from importlib.metadata import distribution
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from sklearn.decomposition import PCA
from torch import Tensor, nn

from recipes.bundled.bank import Bank
from recipes.bundled.marks import STEP
from voxgender.audio import RATE

# Base, small and large-v3's first 12 layers tell gender little or no better. Medium does, and so
# does w2v-BERT 2.0's fourth layer, but the network learnt no more from either.
WHISPER = "openai/whisper-tiny"
SOUNDS = 48  # numbers per moment
SPEAKER = slice(-256, None)  # Resemblyzer's part of what `embed` returns
_LAYERS = 3


def _mel(audio: Tensor, bands: int) -> Tensor:
    from transformers.audio_utils import mel_filter_bank

    filters = mel_filter_bank(201, bands, 0, RATE / 2, RATE, "slaney", "slaney")
    spectra = torch.stft(audio, 400, 160, window=torch.hann_window(400), return_complex=True)
    return torch.from_numpy(filters.T).float() @ spectra[..., :-1].abs() ** 2


def _whisper() -> Callable[[Tensor], list[Tensor]]:
    """Audio to the (batch, 20 ms frames, width) outputs of the first encoder layers."""
    from transformers import WhisperModel

    encoder = WhisperModel.from_pretrained(WHISPER).encoder.eval()
    layers = torch.ao.quantization.quantize_dynamic(encoder.layers[:_LAYERS], {nn.Linear})

    def encode(audio: Tensor) -> list[Tensor]:
        mel = _mel(audio, 80).clamp(min=1e-10).log10()
        mel = (mel.maximum(mel.amax((1, 2), keepdim=True) - 8) + 4) / 4
        gelu = nn.functional.gelu
        hidden = gelu(encoder.conv2(gelu(encoder.conv1(mel)))).transpose(1, 2)
        outputs = [hidden + encoder.embed_positions.weight[: hidden.shape[1]]]
        for layer in layers:
            outputs.append(layer(outputs[-1], None))
        return outputs[1:]

    return encode


def _resemblyzer() -> Callable[[Tensor], Tensor]:
    path = distribution("resemblyzer").locate_file("resemblyzer/pretrained.pt")
    lstm, linear = nn.LSTM(40, 256, 3, batch_first=True), nn.Linear(256, 256)
    # torch will not read so old a format as weights only. In 0.1.4 it holds nothing but tensors.
    state = torch.load(str(path), "cpu", weights_only=False)["model_state"]
    nn.ModuleDict({"lstm": lstm, "linear": linear}).load_state_dict(state, strict=False)

    def encode(audio: Tensor) -> Tensor:
        halves = _mel(audio, 40).transpose(1, 2).reshape(2 * len(audio), -1, 40)
        embedding = nn.functional.normalize(linear(lstm(halves)[1][0][-1]).relu())
        return embedding.reshape(len(audio), 2, -1).mean(1)

    return encode


@torch.no_grad()
def embed(clips: Iterable[np.ndarray], path: Path) -> np.ndarray:
    """Per clip, all of one length: each Whisper layer's mean and spread, then Resemblyzer."""
    if not path.exists():
        whisper, resemblyzer, clips, parts = _whisper(), _resemblyzer(), iter(clips), []
        while batch := list(islice(clips, 16)):
            audio = torch.from_numpy(np.stack(batch))
            moments = [m for hidden in whisper(audio) for m in (hidden.mean(1), hidden.std(1))]
            parts.append(torch.cat([*moments, resemblyzer(audio)], 1).numpy())
        np.save(path, np.concatenate(parts))
    return np.asarray(np.load(path))


@torch.no_grad()
def transcribe(bank: Bank, marks: np.ndarray, path: Path) -> np.ndarray:
    """(clips, marks, SOUNDS): the main components of what Whisper hears at each moment."""
    if not path.exists():
        layers, steps = _whisper(), min(marks.shape[1], 250)

        def hear(index: int) -> np.ndarray:
            audio = torch.from_numpy(bank.floats(index)[None, : steps * STEP])
            hidden = nn.functional.avg_pool1d(layers(audio)[-1].transpose(1, 2), 3, 1, 1)[0].T
            at = (np.arange(audio.shape[1] // STEP) + 0.5) * STEP // 320
            return np.asarray(
                nn.functional.normalize(hidden)[at.astype(int).clip(0, len(hidden) - 1)]
            )

        # Much of the output only tells the position, so the mean at each position is taken off.
        sample = [hear(index) for index in range(0, len(bank), len(bank) // 400)]
        usual = np.array([np.mean([h[n] for h in sample if n < len(h)], 0) for n in range(steps)])
        pca = PCA(SOUNDS, whiten=True).fit(np.vstack([h - usual[: len(h)] for h in sample]))
        sounds = np.zeros((len(bank), steps, SOUNDS), np.float16)
        for index in range(len(bank)):
            heard = hear(index)
            sounds[index, : len(heard)] = pca.transform(heard - usual[: len(heard)]).clip(-4, 4)
        np.save(path, sounds)
    return np.asarray(np.load(path, mmap_mode="r"))
