"""Score a model on a labelled corpus, with male as the positive class and intervals over speakers.
With --reference, score the timelines of recordings or of saved `segment` results.
"""

from voxgender.batch.jobs import SegmentJob
from voxgender.batch.runner import error_of
from voxgender.batch.timelines import gather
from voxgender.cli import options
from voxgender.cli.output import add_output, emit, emit_scores
from voxgender.cli.terminal import say
from voxgender.errors import VoxgenderError
from voxgender.evaluation import evaluate, evaluate_timelines, predict_corpus
from voxgender.formats.annotations import read_annotations
from voxgender.metrics import COLLAR, TimelineErrors
from voxgender.storage import refuse_to_replace


def add_arguments(parser: options.Parser) -> None:
    add = parser.add_argument
    add(
        "paths",
        nargs="+",
        metavar="CORPUS",
        help="a corpus; with --reference, recordings or results",
    )
    options.add_model(parser)
    add("--by", action="append", default=[], metavar="COLUMN", help="also score each of its values")
    options.add_where(parser)
    add("--reference", metavar="FILE", help="the true timelines, as CSV, RTTM or TextGrid")
    add(
        "--collar",
        type=options.seconds,
        default=COLLAR,
        metavar="SECONDS",
        help="left out on each side of a reference boundary (default: %(default)s)",
    )
    add_output(parser)
    options.add_workers(parser)


def run(arguments: options.Arguments) -> int:
    model, runner = options.model_of(arguments), options.runner_of(arguments)
    if source := arguments.reference:
        refuse_to_replace([arguments.output], [source, *arguments.paths])
        reference = read_annotations(source)
        outputs = [arguments.output] if arguments.output else []
        found = gather(arguments.paths, SegmentJob(model), runner, [source], outputs)
        records = evaluate_timelines(found, reference, source, arguments.collar)
        emit(arguments, records, ("path", *TimelineErrors().record(), "warning", "error"))
        return bool(error_of(records))
    if len(arguments.paths) > 1:
        raise VoxgenderError("name one corpus, or give --reference to score recordings")
    corpus = options.corpus_of(arguments, arguments.paths[0])
    for column in arguments.by:
        corpus.column(column)  # an unknown one is reported before any audio is read
    predictions = predict_corpus(corpus, model, runner)
    emit_scores(arguments, evaluate(corpus, predictions, arguments.by))
    failed = [
        (c.path, r["error"])
        for c, r in zip(corpus.clips, predictions, strict=True)
        if r.get("error")
    ]
    if failed:
        say(f"{len(failed)} row(s) failed and count as wrong, such as {': '.join(failed[0])}")
    return bool(failed)
