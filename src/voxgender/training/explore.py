"""A first look at a corpus, as each paper takes one."""

from pathlib import Path

import numpy as np

from voxgender.dataset import Dataset
from voxgender.results import Record
from voxgender.training import plots
from voxgender.training.relief import relieff


def explore(dataset: Dataset, figures: Path) -> list[Record]:
    """Draw the PCA plot and the ReliefF ranking, and return the ranking."""
    features = np.array([np.atleast_2d(row).mean(axis=0) for row in dataset.rows], float)
    weights, names = relieff(features, dataset.corpus.male), dataset.front_end.columns
    ranking = [
        {"rank": rank, "feature": names[index], "weight": float(weights[index])}
        for rank, index in enumerate(np.argsort(-weights, kind="stable"), 1)
    ]
    figures.mkdir(parents=True, exist_ok=True)
    plots.plot_pca(features, dataset.corpus.male, figures / "pca.png")
    plots.plot_ranking(ranking, figures / "relieff.png")
    return ranking
