"""Options that several commands share, and what they turn into."""

import argparse
import math
import os
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from voxgender import storage
from voxgender.batch.inputs import Finder, Item
from voxgender.batch.runner import TIMEOUT, Runner
from voxgender.cli.terminal import say, show_progress
from voxgender.concurrency import available_cores
from voxgender.errors import VoxgenderError
from voxgender.formats.text import clock_seconds, read_text
from voxgender.model_folder import ModelFolder

if TYPE_CHECKING:
    from voxgender.architectures import Settings
    from voxgender.corpus import Corpus
    from voxgender.model import Model

Parser = argparse.ArgumentParser
Arguments = argparse.Namespace


def at_least(least: float, kind: Callable[[str], float] = int) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        if not least <= (value := kind(text)) < math.inf:
            raise argparse.ArgumentTypeError(f"must be at least {least:g}")
        return value

    return number


def seconds(text: str) -> float:
    return float(at_least(0, clock_seconds)(text))


def channel(text: str) -> int | Literal["each"]:
    return "each" if text == "each" else int(at_least(0)(text))


def add_paths(parser: Parser, what: str = "files, folders, URLs, or - for standard input") -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help=what)
    parser.add_argument("--files-from", metavar="LIST", help="a text file with a path on each line")


def add_excerpt(parser: Parser) -> None:
    add = parser.add_argument
    add("--start", type=seconds, default=0.0, metavar="TIME", help="seconds, or H:M:S")
    add("--end", type=seconds, metavar="TIME", help="seconds, or H:M:S")
    add("--channel", type=channel, metavar="N|each", help="from 0 (left); default: their mix")


def add_model(parser: Parser) -> None:
    parser.add_argument("--model", metavar="DIR", help="a model folder; default: the bundled model")


def add_workers(parser: Parser) -> None:
    add = parser.add_argument
    add(
        "--workers",
        type=at_least(1),
        default=available_cores(),
        metavar="N",
        help="default: the cores available",
    )
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add(
        "--timeout",
        type=at_least(0.5, float),
        default=TIMEOUT,
        metavar="SECONDS",
        help="give up on a file after this long without progress (default: %(default)g)",
    )


def add_corpus(parser: Parser) -> None:
    parser.add_argument("corpus", metavar="CORPUS", help="a folder, a manifest or a feature table")
    add_where(parser)


def add_where(parser: Parser) -> None:
    parser.add_argument(
        "--where",
        action="append",
        default=[],
        metavar="COLUMN=A,B",
        help="use only these rows; != leaves them out",
    )


def add_folder_out(parser: Parser) -> None:
    parser.add_argument("--out", required=True, metavar="DIR", help="the model folder to write")
    parser.add_argument("--overwrite", action="store_true", help="replace a model that is there")


def add_figures(parser: Parser) -> None:
    parser.add_argument(
        "--figures", default="figures", metavar="DIR", help="where images go (default: %(default)s)"
    )


def add_seed(parser: Parser) -> None:
    parser.add_argument("--seed", type=at_least(0), default=0, metavar="N")


def add_front_end(parser: Parser) -> None:
    parser.add_argument("--denoise", action="store_true", help="subtract steady noise first")
    parser.add_argument(
        "--block",
        type=at_least(0),
        metavar="FRAMES",
        help="take statistics within blocks of frames, then average; 0 is the whole clip",
    )


def add_training(parser: Parser) -> None:
    add = parser.add_argument
    add(
        "--protocol",
        choices=("speakers", "paper"),
        default="speakers",
        help="split by speaker (default), or as the paper does, with speakers shared",
    )
    add(
        "--recipe",
        choices=("default", "paper"),
        default="default",
        help="train as the paper prints; paper 2's four epochs do not converge",
    )
    add("--epochs", type=at_least(1), metavar="N")
    add(
        "--select",
        type=at_least(0),
        metavar="N",
        help="features that ReliefF keeps; 0 is all (default: 10 for paper 2, else all)",
    )
    add("--pca", type=at_least(1), metavar="N", help="reduce to this many principal components")
    add_seed(parser)
    add_front_end(parser)


def paths_of(arguments: Arguments) -> list[str]:
    paths = list(arguments.paths)
    if arguments.files_from:
        text = read_text("/dev/stdin" if arguments.files_from == "-" else arguments.files_from)
        lines = (line.strip() for line in text.split("\n"))
        # Windows' "Copy as path" puts quotation marks round each.
        paths += [line[1:-1] if line[0] == line[-1] == '"' else line for line in lines if line]
    if not paths:
        raise VoxgenderError("name at least one file or folder")
    return paths


def items_of(arguments: Arguments, paths: list[str]) -> list[Item]:
    start, end = arguments.start, arguments.end
    if end is not None and end <= start:
        raise VoxgenderError(f"--end ({end:g} s) must come after --start ({start:g} s)")
    finder = Finder()
    items = finder.find(paths)
    if skipped := finder.skipped:
        say(f"{len(skipped)} file(s) skipped, not named as audio or video, such as {skipped[0]}")
    return [replace(item, start=start, end=end) for item in items] if start or end else items


def _outputs(arguments: Arguments) -> list[str | None]:
    output, *others = (vars(arguments).get(name) for name in ("output", "html", "estimates"))
    return [*(output if isinstance(output, list) else [output]), *others]


def model_of(arguments: Arguments) -> ModelFolder | None:
    """None is the bundled model. Any other is loaded here, so a damaged one fails once, and now."""
    return None if arguments.model is None else load_model(arguments).folder


def load_model(arguments: Arguments) -> Model:
    from voxgender.model import Model

    parts = (os.path.join(arguments.model, name) for name in ("config.json", "model.onnx"))
    storage.refuse_to_replace(_outputs(arguments), parts)
    return Model(ModelFolder.read(arguments.model))


def runner_of(arguments: Arguments) -> Runner:
    return Runner(arguments.workers, arguments.scheduler, arguments.timeout, show_progress)


def corpus_of(
    arguments: Arguments, path: str | None = None, *, labelled: bool = True, filtered: bool = True
) -> Corpus:
    from voxgender.corpus import read_corpus

    corpus = read_corpus(path or arguments.corpus)
    inputs = [*corpus.sources, *(clip.path for clip in corpus.clips)]
    storage.refuse_to_replace(_outputs(arguments), inputs)
    for condition in arguments.where if filtered else ():
        corpus = corpus.where(condition)
    corpus = corpus.labelled() if labelled else corpus
    say(f"{corpus.path}: {corpus.summary()}")
    return corpus


def settings_of(arguments: Arguments, arch: str) -> Settings:
    from voxgender.architectures import Settings

    names = ("protocol", "recipe", "epochs", "seed", "select", "pca", "denoise", "block")
    return Settings(arch, **{name: getattr(arguments, name) for name in names})
