"""The bundled model beside inaSpeechSegmenter, on everything marked dev. Prints Markdown."""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from benchmarks import peers
from benchmarks.degraded import CONDITIONS, MAIN_SETS, degraded_copies, dev_sounds, over, subset
from benchmarks.markdown import table
from recipes.bundled.bank import Row, decode, is_held_out, manifest
from recipes.bundled.debian import SPOKEN, recordings
from recipes.bundled.effects import unit
from voxgender.audio import RATE, load
from voxgender.batch.inputs import local_item
from voxgender.batch.jobs import Job, Predict, SegmentJob
from voxgender.batch.runner import Runner
from voxgender.formats.annotations import read_annotations
from voxgender.metrics import TimelineErrors, score_clips, score_timeline
from voxgender.model_folder import ModelFolder
from voxgender.recognizer import Recognizer
from voxgender.results import GENDERS, Record, Turn
from voxgender.scoring import FRAME


def run(job: Job, paths: Iterable[str]) -> list[list[Record]]:
    return [list(records) for _, records in Runner().run(job, [local_item(p) for p in paths])]


def ina_answer(turns: list[Turn]) -> Record:
    """The gender with more time. A clip with neither has no answer."""
    female, male = (sum(t.end - t.start for t in turns if t.speaker == g) for g in GENDERS)
    label = "female" if female > male else "male"
    return {"p_female": float(female > male), "label": label} if female or male else {}


class Clips:
    """Rows, with each system's answers."""

    def __init__(self, rows: list[Row], model: ModelFolder | None, ina: list[list[Turn]]) -> None:
        self.rows = rows
        self.ours = [found[0] for found in run(Predict(model), (row["path"] for row in rows))]
        self.ina = [ina_answer(turns) for turns in ina]

    def score(self, answers: list[Record], keep: Callable[[Row], bool]) -> Record:
        rows, answers = zip(
            *(p for p in zip(self.rows, answers, strict=True) if keep(p[0])), strict=True
        )
        return score_clips(
            np.array([row["gender"] == "male" for row in rows]),
            np.array([answer.get("p_female") for answer in answers], float),
            [row["speaker"] for row in rows],
            np.array([answer.get("label") in GENDERS for answer in answers]),
        )

    def line(
        self, name: str, keep: Callable[[Row], bool], measure: str = "balanced_error"
    ) -> list[str]:
        cells = [name, str(sum(map(keep, self.rows)))]
        for answers in (self.ours, self.ina):
            scores = self.score(answers, keep)
            values = [scores[measure + end] for end in ("", "_low", "_high")]
            if measure == "accuracy":
                values = [1 - values[index] for index in (0, 2, 1)]
            cells.append("{:.1f} ({:.1f}-{:.1f})".format(*(100 * value for value in values)))
        return cells

    def lines(self, column: str, values: Iterable[str], mean: str = "") -> list[list[str]]:
        keeps = {value: lambda row, value=value: row[column] == value for value in values}
        lines = [self.line(value, keep) for value, keep in keeps.items()]
        if mean:
            errors = (
                [self.score(answers, keep)["balanced_error"] for keep in keeps.values()]
                for answers in (self.ours, self.ina)
            )
            lines.append([f"**{mean}**", "", *(f"**{100 * np.mean(e):.2f}**" for e in errors)])
        return lines


def is_adult(row: Row) -> bool:
    return row["age_group"] != "child"


def clip_tables(dev: Clips) -> None:
    columns = ["Clips", "voxgender", "ina"]
    sets = dev.lines("set", MAIN_SETS, "Mean of these five") + dev.lines(
        "set", ["yoruba", "children"]
    )
    table(["Set: balanced error, %", *columns], sets)
    lines = [
        dev.line(
            f"{gender} adults", lambda r, g=gender: is_adult(r) and r["gender"] == g, "accuracy"
        )
        for gender in GENDERS
    ]
    for age in ("adult", "senior", ""):
        lines.append(
            dev.line(f"age: {age or 'not given'}", lambda r, a=age: r["age_group"] == a, "accuracy")
        )
    for name, low, high in (("under 3 s", 0, 3), ("3 to 5 s", 3, 5), ("5 s or more", 5, np.inf)):

        def within(row: Row, low: float = low, high: float = high) -> bool:
            return is_adult(row) and low <= float(row["seconds"]) < high

        lines.append(dev.line(f"adults, {name}", within, "accuracy"))
    table(["Group: error, %", *columns], lines)
    lines = []
    for name, keep in (("adults", is_adult), ("children", lambda row: not is_adult(row))):
        s = dev.score(dev.ours, keep)
        decided, wrong = s["decided"], s["decided_error"] or 0
        shares = (decided, wrong, decided * wrong)
        lines.append(
            [name, *(f"{100 * share:.1f}" for share in shares), f"{s['calibration_error']:.3f}"]
        )
    table(
        [
            "Default answers",
            "Get female or male, %",
            "Wrong among those, %",
            "Wrong among all, %",
            "Calibration error",
        ],
        lines,
    )


def turns_of(records: list[Record]) -> list[Turn]:
    return [Turn(record["start"], record["end"], record["label"]) for record in records]


def kind_of(timeline: str) -> str:
    return "programme" if timeline.startswith("programme") else "meetings"


def timeline_table(folder: Path, model: ModelFolder | None, ina: dict[str, list[Turn]]) -> None:
    reference = read_annotations(folder / "reference.csv")
    totals: dict[tuple[str, str], TimelineErrors] = defaultdict(TimelineErrors)
    found = run(SegmentJob(model), (str(folder / name) for name in reference))
    for (name, truth), records in zip(reference.items(), found, strict=True):
        kind = kind_of(name)
        for system, turns in (("voxgender", turns_of(records)), ("ina", ina[str(folder / name)])):
            totals[kind, system] += score_timeline(truth.turns, turns)
    keys = ("identification_error", "false_alarm", "miss", "confusion", "share_error")
    table(
        [
            "Timelines, %",
            "System",
            "Identification error",
            "False alarm",
            "Miss",
            "Confusion",
            "Women's share, off by",
        ],
        [
            [*name, *(f"{100 * errors.record()[key]:.1f}" for key in keys)]
            for name, errors in totals.items()
        ],
    )


def alignment_table(folder: Path, model: ModelFolder | None) -> None:
    """How far the timelines' errors depend on where the frames happen to fall."""
    recognizer, cuts = Recognizer(model), range(0, FRAME, FRAME // 8)
    totals: dict[str, list[TimelineErrors]] = defaultdict(lambda: [TimelineErrors() for _ in cuts])
    for name, truth in read_annotations(folder / "reference.csv").items():
        samples = load(folder / name)[0]
        for index, cut in enumerate(cuts):
            found = recognizer.segment(samples[cut:], RATE)
            turns = [Turn(s.start + cut / RATE, s.end + cut / RATE, s.label) for s in found]
            totals[kind_of(name)][index] += score_timeline(truth.turns, turns)
    lines = []
    for kind, errors in totals.items():
        values = [100 * each.record()["identification_error"] for each in errors]
        lines.append([kind, *(f"{pick(values):.1f}" for pick in (np.min, np.mean, np.max))])
    table(["Identification error with 0 to 70 ms cut off, %", "Least", "Mean", "Most"], lines)


def nonspeech_table(corpora: Path, model: ModelFolder | None) -> None:
    lines, rows = [], dev_sounds(corpora)
    for kind in ("music", "noise", "singing"):
        paths = [row["path"] for row in rows if row["kind"] == kind]
        found = [records[0] for records in run(Predict(model), paths)]
        speech, total = (sum(r[key] for r in found) for key in ("speech_seconds", "duration"))
        gendered = sum(record["label"] in (*GENDERS, "mixed") for record in found)
        lines.append([kind, str(len(paths)), f"{100 * speech / total:.1f}", str(gendered)])
    table(["Not speech", "Clips", "Time taken for speech, %", "Clips given a gender"], lines)


def beds_table(corpora: Path, model: ModelFolder | None) -> None:
    """Speech time found over music, as a share of that found in the clean clips."""
    recognizer, sounds, levels = Recognizer(model), dev_sounds(corpora), (10, 5, 0)
    clips = [unit(decode(row)) for row in subset(corpora)]

    def speech(clips: Iterable[np.ndarray]) -> np.ndarray:
        return np.array([recognizer.predict(clip / 20, RATE).speech_seconds for clip in clips])

    def found(kind: str, level: int) -> str:
        rng = np.random.default_rng(0)
        heard = speech(over(clip, sounds, kind, level, rng) for clip in clips)
        return f"{100 * np.minimum(heard, clean).sum() / clean.sum():.1f}"

    clean = speech(clips)
    table(
        ["Speech time still found, %", *(f"{level} dB" for level in levels)],
        [[f"over {kind}", *(found(kind, n) for n in levels)] for kind in ("music", "singing")],
    )


def words_table(folder: Path, model: ModelFolder | None) -> None:
    """Up to 20 words from each of the voices in Debian's games that training leaves out."""
    voices = [
        paths[:: max(1, len(paths) // 20)][:20]
        for speaker, paths in recordings(SPOKEN, folder).items()
        if is_held_out({"speaker": speaker})
    ]
    found = run(Predict(model), (str(path) for paths in voices for path in paths))
    heard = np.mean([records[0]["speech_seconds"] > 0 for records in found])
    line = [str(len(found)), str(len(voices)), f"{100 * heard:.1f}"]
    table(["Single words and lines", "Voices", "Found to be speech, %"], [line])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--degraded", action="store_true", help="also runs ina, once: 20 minutes")
    parser.add_argument("--words", action="store_true", help="downloads 500 MB with apt-get")
    arguments = parser.parse_args()
    corpora, model = arguments.corpora, ModelFolder.read(arguments.model)
    stored = {str(corpora / p): a.turns for p, a in read_annotations(corpora / "ina.csv").items()}
    rows = manifest(corpora / "dev")
    clip_tables(Clips(rows, model, [stored.get(row["path"], []) for row in rows]))
    timeline_table(corpora / "timelines", model, stored)
    alignment_table(corpora / "timelines", model)
    nonspeech_table(corpora, model)
    beds_table(corpora, model)
    if arguments.words:
        words_table(peers.WORK / "debian", model)
    if arguments.degraded:
        rows = degraded_copies(corpora, peers.WORK / "degraded")
        ina = peers.ina_turns([Path(row["path"]) for row in rows], peers.WORK / "degraded-ina")
        lines = Clips(rows, model, list(ina.values())).lines("condition", CONDITIONS, "Mean")
        table(["Condition: balanced error, %", "Clips", "voxgender", "ina"], lines)


if __name__ == "__main__":
    main()
