"""Train each model of a paper on the same splits, print its table and draw its figures."""

from pathlib import Path

from voxgender.architectures import PAPERS
from voxgender.cli import options
from voxgender.cli.output import add_output, emit_scores
from voxgender.cli.terminal import say


def add_arguments(parser: options.Parser) -> None:
    options.add_corpus(parser)
    add = parser.add_argument
    add("--paper", required=True, choices=PAPERS)
    add(
        "--repeats", type=options.at_least(1), default=1, metavar="N", help="splits to average over"
    )
    add("--test", metavar="CORPUS", help="score on this corpus")
    add("--models", type=lambda text: text.split(","), default=(), metavar="A,B", help="only these")
    options.add_training(parser)
    options.add_figures(parser)
    add_output(parser)
    options.add_workers(parser)


def run(arguments: options.Arguments) -> None:
    from voxgender.training.compare import compare

    records = compare(
        options.corpus_of(arguments),
        options.settings_of(arguments, PAPERS[arguments.paper].proposed),
        options.runner_of(arguments),
        Path(arguments.figures),
        models=arguments.models,
        repeats=arguments.repeats,
        test=options.corpus_of(arguments, arguments.test, filtered=False)
        if arguments.test
        else None,
        say=say,
    )
    emit_scores(arguments, records)
    say(f"the figures are in {arguments.figures}")
