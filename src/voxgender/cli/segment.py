"""Cut each recording into contiguous segments of female, male, music, noise and silence."""

import sys

from voxgender.batch.inputs import source_of
from voxgender.batch.jobs import SegmentJob
from voxgender.batch.runner import error_of
from voxgender.cli import options
from voxgender.cli.output import Batch, add_output, emit, format_of, opened
from voxgender.cli.terminal import draw_timeline, say
from voxgender.errors import VoxgenderError
from voxgender.formats.timelines import ONE_CHANNEL, SUFFIXES, WRITERS, render, rttm_ids
from voxgender.results import Record

_MOST_DRAWN = 20  # recordings


def add_arguments(parser: options.Parser) -> None:
    options.add_paths(parser)
    add_output(parser, ("table", *SUFFIXES))
    parser.add_argument(
        "--output-dir", metavar="DIR", help="write a file for each input (default: csv)"
    )
    options.add_model(parser)
    options.add_excerpt(parser)
    options.add_workers(parser)


def run(arguments: options.Arguments) -> int:
    paths = options.paths_of(arguments)
    items = list({source_of(item): item for item in options.items_of(arguments, paths)}.values())
    job = SegmentJob(options.model_of(arguments), arguments.channel)
    form = (
        (arguments.format or "csv")
        if arguments.output_dir
        else format_of(arguments, arguments.output)
    )
    if arguments.output_dir and (arguments.output or form == "table"):
        raise VoxgenderError("--output-dir goes with neither --output nor --format table")
    if form in ONE_CHANNEL and arguments.channel == "each":
        raise VoxgenderError(f"the {form} format holds one channel: give its number")
    if form in WRITERS and form != "rttm" and len(items) > 1 and not arguments.output_dir:
        raise VoxgenderError(f"the {form} format holds one recording: use --output-dir")
    drawn: list[tuple[str, list[Record]]] = []
    with Batch(arguments, job, items) as batch:
        if arguments.output_dir:
            from voxgender.batch.output_dir import OutputDir
            from voxgender.batch.result_files import IN_THE_WAY
            from voxgender.batch.result_names import common_root

            if batch.journal is None:
                raise VoxgenderError(f"{arguments.output_dir} is not a folder")
            folder = OutputDir(arguments.output_dir, form, job.columns, batch.journal)
            folder.write(common_root(paths), items, batch.results())
            for path in folder.in_the_way:
                say(f"{path}: {IN_THE_WAY}")
                batch.failed += 1
        elif form in WRITERS:
            ids, file = rttm_ids([item.path for item in items]), None
            for item, found in batch.results():
                if not error_of(records := [r | {"id": ids[item.path]} for r in found]):
                    # Not sooner: if every input fails, an earlier output stays.
                    file = file or batch.enter_context(opened(arguments.output))
                    file.write(render(records, form))
        else:
            draw = form == "table" and sys.stdout.isatty() and len(items) <= _MOST_DRAWN
            keep = (lambda *timeline: drawn.append(timeline)) if draw else None
            emit(arguments, batch.records(keep), job.columns, batch.live)
    for timeline in drawn:
        draw_timeline(*timeline)
    return bool(batch.failed)
