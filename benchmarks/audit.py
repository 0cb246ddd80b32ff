"""How many flipped labels `audit` ranks in its top 8% of speakers, when 5% are flipped."""

import argparse
from dataclasses import replace

import numpy as np

from voxgender.audit import find_suspects
from voxgender.batch.runner import Runner
from voxgender.corpus import Corpus, read_corpus
from voxgender.evaluation import predict_corpus
from voxgender.results import Record


def flips_found(dev: Corpus, predictions: list[Record], repeats: int) -> float:
    keep = [name in ("accents", "multilingual") for name in dev.column("set")]
    corpus, predictions = dev.subset(keep), [p for p, k in zip(predictions, keep, strict=True) if k]
    speakers, found = sorted(set(corpus.speakers)), []
    for seed in range(repeats):
        flipped = set(
            np.random.default_rng(seed).choice(speakers, round(0.05 * len(speakers)), False)
        )
        clips = [
            replace(clip, label="f" if clip.gender == "male" else "m")
            if clip.speaker in flipped
            else clip
            for clip in corpus.clips
        ]
        top = find_suspects(replace(corpus, clips=clips), predictions)[: int(0.08 * len(speakers))]
        found.append(len(flipped & {suspect.record["speaker"] for suspect in top}) / len(flipped))
    return float(np.mean(found))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora")
    dev = read_corpus(f"{parser.parse_args().corpora}/dev")
    print(f"{flips_found(dev, predict_corpus(dev, None, Runner()), 200):.1%} over 200 draws")
