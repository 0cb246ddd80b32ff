"""The papers' figures."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from voxgender.results import COLOURS, Record


def _save(figure: Figure, path: Path) -> None:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=90)


def _figure(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def plot_pca(features: np.ndarray, male: np.ndarray, path: Path) -> None:
    from sklearn.cluster import KMeans
    from sklearn.decomposition import PCA

    pca = PCA(2, random_state=0)
    points = pca.fit_transform((features - features.mean(0)) / (features.std(0) + 1e-12))
    centres = KMeans(2, n_init=10, random_state=0).fit(points).cluster_centers_
    axes = (figure := _figure(6.5, 4.8)).subplots()
    for label, rows, marker in (("male", male, "^"), ("female", ~male, "o")):
        style = {"s": 9, "alpha": 0.45, "linewidths": 0}
        axes.scatter(*points[rows].T, c=COLOURS[label], marker=marker, label=label, **style)  # type: ignore[arg-type, misc]
    axes.scatter(*centres.T, s=160, c="black", marker="X", edgecolors="w", label="k-means centres")  # type: ignore[misc]
    first, second = pca.explained_variance_ratio_
    axes.set(xlabel=f"component 1 ({first:.0%} of variance)", ylabel=f"component 2 ({second:.0%})")
    axes.set_title(f"PCA of {features.shape[1]} z-scored features")
    axes.legend()
    _save(figure, path)


def plot_ranking(ranking: list[Record], path: Path) -> None:
    top = ranking[:20][::-1]
    axes = (figure := _figure(6.5, 4.8)).subplots()
    axes.barh([row["feature"].replace("$", r"\$") for row in top], [row["weight"] for row in top])
    axes.set(xlabel="weight", title=f"ReliefF: the best {len(top)} of {len(ranking)} features")
    _save(figure, path)


def plot_curves(histories: dict[str, list[Record]], path: Path) -> None:
    figure = _figure(9, 2.8 * len(histories))
    grid = figure.subplots(len(histories), 2, squeeze=False)
    for (arch, history), row in zip(histories.items(), grid, strict=True):
        epochs = [record["epoch"] for record in history]
        for axes, measure in zip(row, ("accuracy", "loss"), strict=True):
            for label, key in (("training", measure), ("validation", f"validation_{measure}")):
                axes.plot(epochs, [record[key] for record in history], ".-", ms=3, label=label)
            axes.set(title=f"{arch}: {measure}", xlabel="epoch")
        row[0].legend()
    _save(figure, path)


def plot_comparison(records: list[Record], path: Path) -> None:
    measures = ("accuracy", "sensitivity", "specificity")
    figure = _figure(10, 1.6 + 0.4 * len(records))
    row, names = figure.subplots(1, 3, sharey=True), [record["model"] for record in records]

    def percent(key: str) -> np.ndarray:
        return np.asarray(100 * np.array([record[key] for record in records], float))

    for axes, measure in zip(row, measures, strict=True):
        spread = np.nan_to_num(percent(f"{measure}_sd"))
        axes.errorbar(percent(measure), names, xerr=spread, fmt="o", label="ours, with one sd")
        axes.set(xlabel=f"{measure} (%)", ymargin=0.15)
        axes.grid(axis="y", alpha=0.3)
    row[0].plot(percent("published_accuracy"), names, "kx", label="published, on the paper's data")
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    _save(figure, path)


def plot_confusions(runs: dict[str, list[Record]], path: Path) -> None:
    columns = min(4, len(runs))
    rows = -(-len(runs) // columns)
    figure = _figure(2.7 * columns, 2.7 * rows)
    for index, (arch, scores) in enumerate(runs.items(), 1):
        counts = np.sum(
            [[[run["tn"], run["fp"]], [run["fn"], run["tp"]]] for run in scores], axis=0
        )
        axes = figure.add_subplot(rows, columns, index)
        axes.imshow(counts, cmap="Blues", vmin=0, vmax=counts.max() * 1.8)
        for (true, said), count in np.ndenumerate(counts):
            axes.text(said, true, str(count), ha="center", va="center")
        axes.set_xticks([0, 1], ["female", "male"])
        axes.set_yticks([0, 1], ["female", "male"])
        axes.set(title=arch, xlabel="predicted", ylabel="labelled")
    _save(figure, path)


def plot_attention(samples: np.ndarray, rate: int, records: list[Record], path: Path) -> None:
    above, below = (figure := _figure(9, 3.8)).subplots(2, sharex=True)
    above.plot(np.arange(len(samples)) / rate, samples, linewidth=0.4, color="grey")
    above.set(ylabel="waveform", title="Attention over time")
    times, weights = ([record[key] for record in records] for key in ("time", "weight"))
    below.fill_between(times, weights, alpha=0.7)
    below.set(xlabel="seconds", ylabel="weight", xmargin=0)
    _save(figure, path)
