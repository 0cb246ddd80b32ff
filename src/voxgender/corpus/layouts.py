"""Recognises how a corpus is laid out."""

import contextlib
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from voxgender.batch.inputs import Finder
from voxgender.corpus.corpus import Clip, Corpus
from voxgender.corpus.manifests import read_manifest
from voxgender.errors import CorpusError, VoxgenderError
from voxgender.formats.text import read_text
from voxgender.results import GENDERS

_LAGOS = re.compile(r"(\d+)_yoruba_(female|male)_headset_\d+")
_OPENSLR = re.compile(r"([a-z]{2}([fm])_\d{5})_\d+")
_LIBRISPEECH = re.compile(r"(\d+)[-_]\d+[-_][\d_]+")


def read_corpus(path: str | os.PathLike[str]) -> Corpus:
    """Read every row, labelled or not; `Corpus.labelled` keeps those that are female or male."""
    root = Path(path)
    if not root.exists():
        raise CorpusError(f"{root}: no such file or folder")
    if root.is_file():
        if not root.name.startswith(("SPEAKERS.TXT", "wav.scp", "line_index")):
            return read_manifest(root)
        root = root.parent
    for name in ("manifest.csv", "manifest.tsv"):
        if (root / name).exists():
            return read_manifest(root / name)
    if (root / "wav.scp").exists():
        return _kaldi(root)
    if corpus := _common_voice(root):
        return corpus
    tables = sorted(root.glob("*.[ct]sv"))
    if corpus := _from_names(root):
        return _with_speakers(corpus, list(_manifests(tables)))
    if len(tables) == 1:
        return read_manifest(tables[0])
    raise CorpusError(
        f"{root} is not a corpus in a known layout: expected manifest.csv, female/ and male/ "
        "folders with audio, Common Voice, LibriSpeech, Kaldi, Lagos-NWU or OpenSLR 86"
    )


def _with_speakers(corpus: Corpus, manifests: list[Corpus]) -> Corpus:
    """Without the ids in the tables beside its audio, speakers would lie across a split."""
    ids = {os.path.abspath(c.path): c.speaker for m in manifests for c in m.clips if c.speaker}
    clips = corpus.clips
    if ids and not any(corpus.speakers):
        named = [replace(clip, speaker=ids.get(os.path.abspath(clip.path), "")) for clip in clips]
        clips = named if 2 * sum(bool(clip.speaker) for clip in named) > len(clips) else clips
    return replace(corpus, clips=clips, sources=(*corpus.sources, *(m.path for m in manifests)))


def _manifests(tables: list[Path]) -> Iterator[Corpus]:
    """The tables that label audio which is there, apart from the estimates of `audit`."""
    for table in tables:
        with contextlib.suppress(VoxgenderError):
            corpus = read_manifest(table)
            found = any(os.path.isfile(clip.path) for clip in corpus.clips)
            if found and "model_label" not in corpus.columns:
                yield corpus


def _common_voice(root: Path) -> Corpus | None:
    locales = [found.parent for depth in range(3) for found in root.glob("*/" * depth + "clips")]
    sources = tuple(str(path) for locale in locales for path in locale.glob("*.tsv"))
    clips: list[Clip] = []
    for locale in sorted(locales):
        for names in (["validated"], ["train", "dev", "test"], ["other"]):
            if lists := [path for name in names if (path := locale / f"{name}.tsv").exists()]:
                clips += [clip for path in lists for clip in read_manifest(path).clips]
                break
    return Corpus(str(root), "Common Voice", clips, sources=sources) if clips else None


def _from_names(root: Path) -> Corpus | None:
    """The layouts in which a file's name or folders tell its speaker."""
    readers = _librispeech_readers(root)
    clips, layouts = [], set()
    for item in Finder().find([str(root)]):
        if (path := Path(item.path)) == root:  # it holds no audio
            return None
        folders = [root.resolve().name, *path.parent.relative_to(root).parts]
        gendered = [index for index, name in enumerate(folders) if name.lower() in GENDERS]
        clip, layout = Clip(item.path, ""), None
        if match := _LAGOS.fullmatch(path.stem):
            clip, layout = Clip(item.path, match[2], f"{match[2]}/{match[1]}"), "Lagos-NWU"
        elif match := _OPENSLR.fullmatch(path.stem):  # a number may recur under the other prefix
            clip, layout = Clip(item.path, match[2], match[1]), "OpenSLR"
        elif (match := _LIBRISPEECH.fullmatch(path.stem)) and match[1] in readers:
            clip, layout = replace(readers[match[1]], path=item.path), "LibriSpeech"
        elif gendered and not item.error:
            gender, *below = folders[gendered[-1] :]
            speaker = f"{gender.lower()}/{below[0]}" if below else ""
            clip, layout = Clip(item.path, gender, speaker), "folders"
        clips.append(clip)
        layouts.add(layout)
    found = sorted(filter(None, layouts))
    return (
        Corpus(str(root), " and ".join(found), clips, sources=(str(root / "SPEAKERS.TXT"),))
        if found
        else None
    )


def _librispeech_readers(root: Path) -> dict[str, Clip]:
    for folder in (root, root / "LibriSpeech", root.resolve().parent):
        if (path := folder / "SPEAKERS.TXT").exists():
            lines = (line for line in read_text(path).splitlines() if not line.startswith(";"))
            rows = ([cell.strip() for cell in line.split("|")] for line in lines)
            return {r[0]: Clip("", r[1], r[0], facts={"split": r[2]}) for r in rows if len(r) > 2}
    return {}


def _kaldi(root: Path) -> Corpus:
    def table(name: str) -> dict[str, str]:
        if not (root / name).exists():
            raise CorpusError(f"{root} is a Kaldi data folder without {name}")
        rows = (line.split(None, 1) for line in read_text(root / name).splitlines() if line.strip())
        return {key: "".join(rest).strip() for key, *rest in rows}

    recordings, speakers, genders = table("wav.scp"), table("utt2spk"), table("spk2gender")
    for name, entry in recordings.items():
        if "|" in (entry[:1], entry[-1:]):
            raise CorpusError(
                f"{root / 'wav.scp'}: {name} is a shell pipeline, which voxgender never runs; "
                "point it at an audio file"
            )
    cut = (
        table("segments") if (root / "segments").exists() else {n: f"{n} 0 -1" for n in recordings}
    )
    sources = tuple(str(root / name) for name in ("wav.scp", "utt2spk", "spk2gender", "segments"))
    bases = [root, Path(), *root.resolve().parents[:2]]  # Kaldi runs two folders above its data
    clips = []
    for utterance, entry in cut.items():
        try:
            recording, first, last = entry.split()[:3]
            name, start, end = recordings[recording], float(first), float(last)
        except ValueError, KeyError:
            raise CorpusError(
                f"{root / 'segments'}: {utterance} needs a recording of wav.scp, a start and an end"
            ) from None
        path = next((base / name for base in bases if (base / name).exists()), root / name)
        speaker = speakers.get(utterance, "")
        clips.append(
            Clip(str(path), genders.get(speaker, ""), speaker, start, end if end > 0 else None)
        )
    return Corpus(str(root), "Kaldi", clips, sources=sources)
