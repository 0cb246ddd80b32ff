"""A large, slow judge of the training clips: Whisper's early layers beside Resemblyzer.

It gives each clip an opinion formed without hearing that speaker's label, which exposes wrong
labels, and descriptions of the voice and of each moment, which the small model learns to reproduce.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.metadata import distribution
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from torch import Tensor, nn

from recipes.bundled.bank import Bank, Row
from recipes.bundled.effects import faster, unit
from recipes.bundled.marks import STEP
from recipes.bundled.material import VARIANTS, Material
from voxgender.audio import RATE

WHISPER = "openai/whisper-base"
DESCRIPTION = 48  # numbers per clip
SOUNDS = 48  # numbers per moment
_INVENTED = 12_000
_WRONG_LABEL = -2.5  # log-odds
_LAYERS = 3
_STEPS = 100  # marks of speech heard per clip: 3.2 s
Encoder = Callable[[Tensor], Tensor]


def _mel(audio: Tensor, bands: int) -> Tensor:
    from transformers.audio_utils import mel_filter_bank

    filters = mel_filter_bank(201, bands, 0, RATE / 2, RATE, "slaney", "slaney")
    spectra = torch.stft(audio, 400, 160, window=torch.hann_window(400), return_complex=True)
    return torch.from_numpy(filters.T).float() @ spectra[..., :-1].abs() ** 2


def _whisper_layers(name: str) -> Callable[[Tensor], list[Tensor]]:
    """Audio to the (batch, 20 ms frames, width) outputs of the first encoder layers."""
    from transformers import WhisperModel

    encoder = WhisperModel.from_pretrained(name).encoder.eval()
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


def whisper() -> Encoder:
    layers = _whisper_layers(WHISPER)
    return lambda audio: torch.cat([hidden.mean(1) for hidden in layers(audio)], 1)


@torch.no_grad()
def transcribe(bank: Bank, marks: np.ndarray, path: Path) -> np.ndarray:
    """(clips, marks, SOUNDS): the main components of what Whisper hears at each moment."""
    if not path.exists():
        layers, steps = _whisper_layers("openai/whisper-tiny"), min(marks.shape[1], 250)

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


def resemblyzer() -> Encoder:
    path = distribution("resemblyzer").locate_file("resemblyzer/pretrained.pt")
    lstm, linear = nn.LSTM(40, 256, 3, batch_first=True), nn.Linear(256, 256)
    state = torch.load(str(path), map_location="cpu")["model_state"]
    nn.ModuleDict({"lstm": lstm, "linear": linear}).load_state_dict(state, strict=False)

    def encode(audio: Tensor) -> Tensor:
        halves = _mel(audio, 40).transpose(1, 2).reshape(2 * len(audio), -1, 40)
        embedding = nn.functional.normalize(linear(lstm(halves)[1][0][-1]).relu())
        return embedding.reshape(len(audio), 2, -1).mean(1)

    return encode


def embed(clips: Iterable[np.ndarray], make: Callable[[], Encoder], path: Path) -> np.ndarray:
    if not path.exists():
        encode, clips, parts = make(), iter(clips), []
        while batch := list(islice(clips, 16)):
            with torch.no_grad():
                parts.append(encode(torch.from_numpy(np.stack(batch))).numpy())
        np.save(path, np.concatenate(parts))
    return np.asarray(np.load(path))


def _speech_of(clip: np.ndarray, marks: np.ndarray, speed: float = 1.0) -> np.ndarray:
    """Pauses removed, and repeated to one length."""
    steps = clip[: len(clip) // STEP * STEP].reshape(-1, STEP)
    spoken = marks[: len(steps)]
    speech = (steps[spoken] if spoken.any() else steps).ravel()
    speech = np.resize(speech if speed == 1 else faster(speech, speed), _STEPS * STEP)
    return unit(speech) * np.float32(0.05)


def invent_voices(
    material: Material, heard: np.ndarray, odds: np.ndarray, work: Path
) -> np.ndarray:
    """Voices that nobody has, labelled by the teacher: rows of clip, variant, speed and log-odds.

    Speed moves pitch and formants together, and a variant (or -1) moves pitch alone. The small
    model then learns the teacher's whole boundary, not only where the training speakers lie.
    """
    rng, female = np.random.default_rng(4), material.female
    known = ~material.held_out & ~material.child & ~doubted(female, odds) & material.marks.any(1)
    chances = known * np.where(female, 2.5, 1)
    voices = []
    for index in rng.choice(len(known), _INVENTED, p=chances / chances.sum()):
        variant = rng.integers(VARIANTS) if rng.random() < 0.6 else -1
        variant = variant if variant >= 0 and len(material.variant(index, variant)) else -1
        towards_other = rng.uniform(-0.05, 0.17)
        voices.append((index, variant, np.exp(-towards_other if female[index] else towards_other)))
    clips = (_speech_of(material.variant(i, v), material.marks[i], speed) for i, v, speed in voices)
    head = make_pipeline(StandardScaler(), LogisticRegression(C=0.003, class_weight="balanced"))
    head.fit(heard[known], female[known])
    return np.column_stack(
        [voices, head.decision_function(embed(clips, whisper, work / "invented.npy"))]
    )


def doubted(female: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """The clips whose labels the teacher is sure are wrong."""
    return np.asarray(np.where(female, odds, -odds) < _WRONG_LABEL)


@dataclass(frozen=True)
class Lessons:
    odds: np.ndarray  # per clip: the log-odds of female
    descriptions: np.ndarray  # per clip
    sounds: np.ndarray  # per clip and mark
    invented: np.ndarray  # see `invent_voices`


def judge(material: Material, work: Path) -> Lessons:
    bank, marks, path = material.speech, material.marks, work / "lessons.npz"
    if not path.exists():
        heard, voiced = (
            embed(
                (_speech_of(bank[i], row) for i, row in enumerate(marks)),
                make,
                work / f"{make.__name__}.npy",
            )
            for make in (whisper, resemblyzer)
        )
        views = [
            PCA(size, random_state=0).fit_transform(scale(view))
            for view, size in ((heard, 384), (voiced, 128))
        ]
        odds = opinions(material.rows, np.hstack([view / view.std() for view in views]))
        descriptions = PCA(DESCRIPTION, whiten=True, random_state=0).fit_transform(views[1])
        invented = invent_voices(material, heard, odds, work)
        np.savez(path, odds=odds, descriptions=descriptions.astype(np.float32), invented=invented)
    with np.load(path) as saved:
        return Lessons(sounds=transcribe(bank, marks, work / "sounds-heard.npy"), **saved)


def opinions(rows: list[Row], features: np.ndarray) -> np.ndarray:
    """Log-odds of female from a linear head, cross-validated over speakers."""
    head = LogisticRegression(C=0.01, class_weight="balanced", max_iter=500)
    female = [row["gender"] == "female" for row in rows]
    speakers = [row["speaker"] for row in rows]
    odds: np.ndarray = cross_val_predict(
        head, features, female, groups=speakers, cv=GroupKFold(5), method="decision_function"
    )
    return odds
