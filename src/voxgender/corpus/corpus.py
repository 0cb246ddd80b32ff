"""The one shape that every layout is read into."""

import os
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from voxgender.errors import CorpusError
from voxgender.formats.labels import gender_of
from voxgender.formats.tables import column_key


@dataclass(frozen=True)
class Clip:
    path: str  # empty in a feature table
    label: str  # as the corpus has it
    speaker: str = ""  # empty when unknown
    start: float = 0.0
    end: float | None = None
    facts: dict[str, str] = field(default_factory=dict)  # any other columns

    @property
    def gender(self) -> str | None:
        return gender_of(self.label)

    def value(self, column: str) -> str:
        known = {"speaker": self.speaker, "gender": self.gender or self.label}
        return unicodedata.normalize("NFC", known.get(column, self.facts.get(column, "")))


@dataclass(frozen=True)
class Corpus:
    path: str
    layout: str
    clips: list[Clip]
    features: np.ndarray | None = None  # (clips, columns), for a feature table
    feature_names: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()  # the files that the labels were read from
    left_out: int = 0  # rows without a binary label

    @property
    def male(self) -> np.ndarray:
        """The labels, with male as the positive class."""
        return np.array([clip.gender == "male" for clip in self.clips], bool)

    @property
    def speakers(self) -> list[str]:
        return [clip.speaker for clip in self.clips]

    @property
    def columns(self) -> list[str]:
        return list(
            dict.fromkeys(["speaker", "gender", *(self.clips[0].facts if self.clips else ())])
        )

    def column(self, name: str) -> list[str]:
        if (key := column_key(name)) not in self.columns:
            raise CorpusError(
                f"{self.path} has no column {name!r}; it has: {', '.join(self.columns)}"
            )
        return [clip.value(key) for clip in self.clips]

    def subset(self, keep: Sequence[bool] | np.ndarray) -> Corpus:
        features = None if self.features is None else self.features[np.asarray(keep, bool)]
        clips = [clip for clip, kept in zip(self.clips, keep, strict=True) if kept]
        return replace(self, clips=clips, features=features)

    def where(self, condition: str) -> Corpus:
        """Keep the rows that meet `column=a,b` or `column!=a,b`."""
        name, equals, values = condition.partition("=")
        if not equals:
            raise CorpusError(f"{condition!r} is not COLUMN=VALUE or COLUMN!=VALUE")
        negated, name = name.endswith("!"), name.removesuffix("!")
        wanted = {value.strip() for value in unicodedata.normalize("NFC", values).split(",")}
        if column_key(name) == "gender":
            wanted = {gender_of(value) or value for value in wanted}
        kept = self.subset([(value in wanted) != negated for value in self.column(name)])
        if not kept.clips:
            raise CorpusError(f"no row of {self.path} has {condition}")
        return kept

    def labelled(self) -> Corpus:
        kept = self.subset([clip.gender is not None for clip in self.clips])
        if not kept.clips:
            seen = (
                ", ".join(map(repr, sorted({clip.label for clip in self.clips})[:8])) or "no rows"
            )
            raise CorpusError(f"no row of {self.path} is labelled female or male; it has {seen}")
        return replace(kept, left_out=self.left_out + len(self.clips) - len(kept.clips))

    def check_for_training(self) -> None:
        if len(genders := {clip.gender for clip in self.clips}) < 2:
            raise CorpusError(f"{self.path} has only one class, {genders.pop()}: both are needed")
        self.check_audio()

    def check_audio(self) -> None:
        if self.features is None:
            missing = [clip.path for clip in self.clips if not os.path.isfile(clip.path)]
            if missing:
                raise CorpusError(
                    f"audio is missing for {len(missing)} of the {len(self.clips)} rows of "
                    f"{self.path}, such as {missing[0]}"
                )

    def summary(self) -> str:
        male, speakers = int(self.male.sum()), len({*self.speakers} - {""})
        female = sum(clip.gender == "female" for clip in self.clips)
        text = f"{self.layout}: {len(self.clips)} rows ({female} female, {male} male), "
        text += f"{speakers} speakers" if speakers else "no speaker ids"
        return text + (f"; {self.left_out} left out without a binary label" * bool(self.left_out))
