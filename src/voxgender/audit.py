"""Which speakers of a corpus deserve a listen, and how balanced it is."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from voxgender.corpus import Clip, Corpus
from voxgender.results import GENDERS, Record
from voxgender.verdict import CLEAR

SUSPECT_COLUMNS = ("speaker", "suspicion", "reason", "detail", "gender", "model_p_female", "clips")
ESTIMATE_COLUMNS = (
    "path",
    "speaker",
    "gender",
    "model_label",
    "model_p_female",
    "label_source",
    "error",
)
_SECOND_PERSON = 0.15  # the least share of an id's clips that makes a second person
_TO_LISTEN = 3

_Heard = tuple[Clip, Record]


@dataclass(frozen=True)
class Suspect:
    record: Record
    listen: list[Clip]


@dataclass(frozen=True)
class _Finding:
    suspicion: float  # orders the list; it is not a probability
    reason: str
    detail: str
    listen: list[_Heard]


def find_suspects(corpus: Corpus, predictions: Sequence[Record]) -> list[Suspect]:
    """Most suspect first. A clip without a speaker id stands for itself."""
    speakers = defaultdict(list)
    for clip, prediction in zip(corpus.clips, predictions, strict=True):
        speakers[clip.speaker or _place(clip)].append((clip, prediction))
    suspects = []
    for speaker, heard in speakers.items():
        findings = sorted([*_of_voice(heard), *_of_clips(heard)], key=lambda f: -f.suspicion)
        if findings:
            listen = {id(clip): clip for f in findings for clip, _ in f.listen[:_TO_LISTEN]}
            voiced = _single_voices(heard)
            record = {
                "speaker": speaker,
                "suspicion": round(findings[0].suspicion, 4),
                "reason": "; ".join(finding.reason for finding in findings),
                "detail": "; ".join(finding.detail for finding in findings),
                "gender": ", ".join(sorted({clip.gender or clip.label for clip, _ in heard})),
                "model_p_female": round(_pooled(voiced), 4) if voiced else None,
                "clips": "; ".join(_place(clip) for clip in listen.values()),
            }
            suspects.append(Suspect(record, list(listen.values())))
    return sorted(suspects, key=lambda suspect: -suspect.record["suspicion"])


def _place(clip: Clip) -> str:
    return f"{clip.path} from {clip.start:g} s" if clip.start else clip.path


def _single_voices(heard: list[_Heard]) -> list[_Heard]:
    """The clips with one voice, from the most male-sounding to the most female-sounding."""
    voiced = [pair for pair in heard if pair[1].get("label") in (*GENDERS, "uncertain")]
    return sorted(voiced, key=lambda pair: pair[1]["p_female"])


def _pooled(voiced: list[_Heard]) -> float:
    odds = sum(math.log(r["p_female"] / (1 - r["p_female"])) for _, r in voiced) / len(voiced)
    return 1 / (1 + math.exp(-odds))


def _of_voice(heard: list[_Heard]) -> list[_Finding]:
    labelled = {clip.gender: (clip, record) for clip, record in heard if clip.gender}
    if len(labelled) > 1:
        return [_Finding(0.9, "two_people", "labelled both female and male", [*labelled.values()])]
    if not (voiced := _single_voices(heard)):
        return []
    female = sum(record["p_female"] >= CLEAR for _, record in voiced)
    male = sum(record["p_female"] <= 1 - CLEAR for _, record in voiced)
    if (minority := min(female, male) / len(voiced)) >= _SECOND_PERSON:
        detail = f"{female} of {len(voiced)} clips sound female and {male} male"
        return [_Finding(0.7 + 0.4 * minority, "two_people", detail, [voiced[0], voiced[-1]])]
    if not labelled:
        return []
    (label,), p_female = labelled, _pooled(voiced)
    other, doubt = ("male", 1 - p_female) if label == "female" else ("female", p_female)
    worst = voiced if label == "female" else voiced[::-1]
    if doubt > 0.5:
        return [_Finding(doubt, "label_mismatch", f"labelled {label}, sounds {other}", worst)]
    if strays := male if label == "female" else female:
        detail = f"{strays} of {len(voiced)} clips sound {other}"
        return [_Finding(0.5, "stray_clips", detail, worst[:strays])]
    return []


def _of_clips(heard: list[_Heard]) -> list[_Finding]:
    findings = []
    for label, reason, words in (
        ("mixed", "several_voices", "hold several voices"),
        ("no_speech", "no_speech", "hold no speech"),
        (None, "unreadable", "cannot be read"),
    ):
        if found := [pair for pair in heard if pair[1].get("label") == label]:
            cause = f" ({found[0][1]['error']})" if label is None else ""
            detail = f"{len(found)} of {len(heard)} clips {words}{cause}"
            findings.append(_Finding(0.4 + 0.2 * len(found) / len(heard), reason, detail, found))
    return findings


def balance(corpus: Corpus, predictions: Sequence[Record], by: Sequence[str] = ()) -> list[Record]:
    """Speakers and hours by the corpus's own labels: overall, then by each column."""
    by = by or [column for column in ("language", "split") if column in corpus.columns]
    groups: dict[tuple[str, str], list[int]] = defaultdict(list)
    groups["overall", "all"] = list(range(len(corpus.clips)))
    for column in by:
        for value, index in sorted((v, i) for i, v in enumerate(corpus.column(column))):
            groups[column, value].append(index)
    records = []
    for (column, value), indices in groups.items():
        record: Record = {"by": column, "group": value}
        for gender in (*GENDERS, None):
            rows = [index for index in indices if corpus.clips[index].gender == gender]
            speakers = {corpus.clips[index].speaker for index in rows} - {""}
            hours = sum(predictions[index].get("duration", 0) for index in rows) / 3600
            record[f"{gender or 'other'}_speakers"] = len(speakers)
            record[f"{gender or 'other'}_hours"] = round(hours, 4)
        records.append(record)
    return records


def estimates(corpus: Corpus, predictions: Sequence[Record]) -> list[Record]:
    return [
        {
            "path": _place(clip),
            "speaker": clip.speaker,
            "gender": clip.label,
            "model_label": record.get("label"),
            "model_p_female": record.get("p_female"),
            "label_source": "model_* columns are model-labelled",
            "error": record.get("error"),
        }
        for clip, record in zip(corpus.clips, predictions, strict=True)
    ]
