"""Train a model and print its scores on held-out rows. After a kill, the same command resumes."""

from pathlib import Path

from voxgender.architectures import ARCHITECTURES
from voxgender.cli import options
from voxgender.cli.output import add_output, emit_scores
from voxgender.cli.terminal import say


def add_arguments(parser: options.Parser) -> None:
    options.add_corpus(parser)
    parser.add_argument(
        "--arch",
        required=True,
        choices=ARCHITECTURES,
        metavar="NAME",
        help=", ".join(ARCHITECTURES),
    )
    options.add_folder_out(parser)
    options.add_training(parser)
    add_output(parser)
    options.add_workers(parser)


def run(arguments: options.Arguments) -> None:
    from voxgender.training.workshop import train_into

    trained = train_into(
        Path(arguments.out),
        options.corpus_of(arguments),
        options.settings_of(arguments, arguments.arch),
        options.runner_of(arguments),
        overwrite=arguments.overwrite,
        say=say,
    )
    protocol = trained.folder.config.training["protocol"]
    emit_scores(arguments, [{"model": arguments.arch, "protocol": protocol} | trained.scores])
    say(f"the model is in {arguments.out}")
