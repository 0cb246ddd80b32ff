"""Print a corpus's features in ReliefF's order, and draw that ranking and the PCA plot."""

from pathlib import Path

from voxgender.cli import options
from voxgender.cli.output import add_output, emit
from voxgender.cli.terminal import say
from voxgender.model_folder import FrontEnd


def add_arguments(parser: options.Parser) -> None:
    options.add_corpus(parser)
    parser.add_argument(
        "--set",
        choices=("short-term", "specan"),
        default="short-term",
        help="for a corpus of audio (default: %(default)s)",
    )
    options.add_front_end(parser)
    options.add_figures(parser)
    add_output(parser)
    options.add_workers(parser)


def run(arguments: options.Arguments) -> None:
    from voxgender.dataset import load_dataset
    from voxgender.training.explore import explore

    corpus = options.corpus_of(arguments)
    corpus.check_for_training()
    front_end = FrontEnd(arguments.set, block=arguments.block or None, denoise=arguments.denoise)
    dataset = load_dataset(corpus, front_end, options.runner_of(arguments))
    if dataset.dropped:
        say(f"rows dropped: {dataset.dropped}")
    emit(arguments, explore(dataset, Path(arguments.figures)), ("rank", "feature", "weight"))
    say(f"pca.png and relieff.png are in {arguments.figures}")
