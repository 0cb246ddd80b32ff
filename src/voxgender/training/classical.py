"""Paper 2's five baselines, from scikit-learn."""

import warnings
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from skl2onnx import to_onnx
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from voxgender.errors import CorpusError
from voxgender.training.export import OPSET

NAMES = ("tree", "lda", "logistic", "svm", "knn")


def _candidates(arch: str, rows: int, seed: int) -> list[Any]:
    """The settings to choose between; the first wins a tie. The paper states none."""
    return {
        "tree": [  # MATLAB's "fine tree" makes up to 100 splits
            DecisionTreeClassifier(
                max_leaf_nodes=101,
                min_samples_leaf=leaf,
                class_weight="balanced",
                random_state=seed,
            )
            for leaf in (5, 1, 20)
        ],
        "lda": [LinearDiscriminantAnalysis(priors=[0.5, 0.5])],
        "logistic": [LogisticRegression(class_weight="balanced", max_iter=1000)],
        "svm": [SVC(C=penalty, class_weight="balanced") for penalty in (3, 1, 10)],
        "knn": [KNeighborsClassifier(k) for k in (5, 3, 1, 11) if k <= rows],
    }[arch]


def fit_classical(
    arch: str,
    train: tuple[np.ndarray, np.ndarray],
    validation: tuple[np.ndarray, np.ndarray],
    seed: int,
) -> tuple[onnx.ModelProto, int]:
    """Return the graph, and how many fitted numbers it holds."""
    features, male = train[0], train[1].astype(int)
    if arch == "lda" and len(male) < 3:
        raise CorpusError("too few rows: lda needs at least 3 to train on, besides those held out")
    fitted = [model.fit(features, male) for model in _candidates(arch, len(male), seed)]
    best = max(fitted, key=lambda model: model.score(validation[0], validation[1].astype(int)))
    if arch == "svm":
        parameters = best.support_vectors_.size + best.dual_coef_.size + 1
        rows = np.arange(len(male))
        folds = 3 if np.bincount(male).min() >= 3 else [(rows, rows)]
        best = CalibratedClassifierCV(best, cv=folds, ensemble=False).fit(features, male)
    elif arch == "tree":
        parameters = best.tree_.node_count
    else:
        parameters = features.size if arch == "knn" else best.coef_.size + 1
    options = {"zipmap": False} | ({"optim": "cdist"} if arch == "knn" else {})
    example = features[:1].astype(np.float32)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        model = to_onnx(best, example, options={id(best): options}, target_opset=OPSET)
    graph = model.graph
    graph.name = arch  # it is random otherwise, and a seed should fix every byte
    graph.initializer.append(numpy_helper.from_array(np.array(0), "female"))
    graph.node.append(helper.make_node("Gather", ["probabilities", "female"], ["p_female"], axis=1))
    del graph.output[:]
    graph.output.append(helper.make_tensor_value_info("p_female", onnx.TensorProto.FLOAT, [None]))
    if all(opset.domain for opset in model.opset_import):
        model.opset_import.append(helper.make_opsetid("", OPSET))
    return model, int(parameters)
