"""Rebuild the bundled model. Each stage is kept in the work folder, so a second run resumes."""

import argparse
import warnings
from pathlib import Path

import torch
from threadpoolctl import threadpool_limits

from recipes.bundled.finish import finish
from recipes.bundled.fit import Recipe, fit
from recipes.bundled.material import Material
from recipes.bundled.teacher import judge
from voxgender.model_folder import BUNDLED

parser = argparse.ArgumentParser("python -m recipes.bundled", description=__doc__)
parser.add_argument("corpora", type=Path, help="holds train/ and nonspeech/")
parser.add_argument("--work", type=Path, default=Path("build/recipe"), help="needs 10 GB")
parser.add_argument("--out", type=Path, default=BUNDLED)
parser.add_argument("--steps", type=int, default=Recipe.steps)
arguments = parser.parse_args()

warnings.filterwarnings("ignore", category=UserWarning)
material = Material(arguments.corpora, arguments.work)
lessons = judge(material, arguments.work)
torch.set_num_threads(max(1, torch.get_num_threads() - 1))  # one core mixes the scenes
threadpool_limits(1, "blas")  # its idle threads would spin, and take the network's share
recipe = Recipe(arguments.steps)
network = fit(material, lessons, recipe, arguments.work / f"{arguments.steps}-steps.pt")
finish(network, material, lessons, recipe, arguments.out)
