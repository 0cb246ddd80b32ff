"""Fine-tune and recalibrate the bundled model, and print its scores on held-out speakers."""

from pathlib import Path

from voxgender.cli import options
from voxgender.cli.output import add_output, emit_scores
from voxgender.cli.terminal import say


def add_arguments(parser: options.Parser) -> None:
    options.add_corpus(parser)
    options.add_folder_out(parser)
    parser.add_argument(
        "--anchor",
        type=options.at_least(0.001, float),
        default=2.0,
        metavar="X",
        help="lower fits your speakers harder, and forgets more (default: %(default)s)",
    )
    options.add_seed(parser)
    add_output(parser)
    options.add_workers(parser)


def run(arguments: options.Arguments) -> None:
    from voxgender.training.adapt import COLUMNS, adapt

    corpus, runner = options.corpus_of(arguments), options.runner_of(arguments)
    records, verdict = adapt(
        Path(arguments.out),
        corpus,
        runner,
        anchor=arguments.anchor,
        seed=arguments.seed,
        overwrite=arguments.overwrite,
    )
    emit_scores(arguments, [{name: record[name] for name in COLUMNS} for record in records])
    say(f"{verdict} The model is in {arguments.out}")
