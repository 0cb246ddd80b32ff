"""Label each clip female, male, mixed (both clearly speak), uncertain or no_speech."""

from dataclasses import replace

from voxgender.batch.inputs import Item
from voxgender.batch.jobs import Predict, PredictSpeakers
from voxgender.cli import options
from voxgender.cli.output import Batch, add_output, emit
from voxgender.errors import VoxgenderError


def add_arguments(parser: options.Parser) -> None:
    options.add_paths(parser)
    add_output(parser)
    options.add_model(parser)
    options.add_excerpt(parser)
    parser.add_argument("--turns", metavar="FILE.rttm", help="label each speaker of a diarisation")
    options.add_workers(parser)


def run(arguments: options.Arguments) -> int:
    items = options.items_of(arguments, options.paths_of(arguments))
    job = (PredictSpeakers if arguments.turns else Predict)(
        options.model_of(arguments), arguments.channel
    )
    if arguments.turns:
        if arguments.channel == "each":
            raise VoxgenderError("--turns takes the mix or one channel, not each")
        items = _with_turns(items, arguments.turns)
    with Batch(arguments, job, items) as batch:
        emit(arguments, batch.records(), job.columns)
    return bool(batch.failed)


def _with_turns(items: list[Item], source: str) -> list[Item]:
    from voxgender.formats.annotations import read_annotations
    from voxgender.names import match_names

    diarised = read_annotations(source, speakers=True)
    names = match_names([item.path for item in items], diarised, source)
    return [
        replace(item, turns=tuple(diarised[name].turns))
        if (name := names[item.path]) is not None and diarised[name].turns
        else replace(item, error=item.error or f"{source} has no turns for this recording")
        for item in items
    ]
