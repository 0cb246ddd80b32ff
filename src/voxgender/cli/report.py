"""Speaking time and women's share: overall, by metadata, folder, stretch of time and file."""

import json

from voxgender import shares
from voxgender.batch.jobs import SegmentJob
from voxgender.batch.timelines import gather
from voxgender.cli import options
from voxgender.cli.output import format_of, opened
from voxgender.cli.terminal import say
from voxgender.errors import VoxgenderError
from voxgender.formats.annotations import PATH_COLUMNS
from voxgender.formats.records import FORMATS, write_records
from voxgender.formats.tables import read_table
from voxgender.storage import refuse_to_replace

_FORMATS = (*FORMATS, "json", "html")
_TABLE = (
    "by",
    "group",
    "recordings",
    "failed",
    "female_seconds",
    "male_seconds",
    "female_share",
    "female_share_low",
    "female_share_high",
    "error",
)


def add_arguments(parser: options.Parser) -> None:
    options.add_paths(parser, "recordings, saved results of segment, or folders of either")
    add = parser.add_argument
    add(
        "--output",
        action="append",
        default=[],
        metavar="FILE",
        help="report.html, .csv or .json; may be repeated",
    )
    add("--format", choices=_FORMATS, help="default: each output's suffix, or table")
    add("--metadata", metavar="TABLE", help="a table with a path column and any others")
    add("--by", action="append", default=[], metavar="COLUMN", help="of the metadata; default: all")
    add(
        "--stretch",
        type=options.seconds,
        metavar="TIME",
        help="seconds or H:M:S; default: to suit the longest recording",
    )
    parser.set_defaults(formats=_FORMATS)
    options.add_model(parser)
    options.add_workers(parser)


def run(arguments: options.Arguments) -> int:
    paths, outputs = options.paths_of(arguments), arguments.output
    refuse_to_replace(outputs, [*paths, arguments.metadata, arguments.files_from])
    if arguments.by and not arguments.metadata:
        raise VoxgenderError("--by names a column of the --metadata table")
    if arguments.stretch is not None and arguments.stretch < 1:
        raise VoxgenderError("--stretch must be at least a second")
    table = None
    if arguments.metadata:
        table = read_table(arguments.metadata, PATH_COLUMNS)
        shares.metadata_columns(table, arguments.by)  # a slip is reported before hours of work
    job, ignore = SegmentJob(options.model_of(arguments)), [arguments.metadata or ""]
    recordings = gather(paths, job, options.runner_of(arguments), ignore, outputs)
    if not recordings:
        raise VoxgenderError("these files hold no results")
    metadata = shares.metadata_groups(table, recordings, arguments.by) if table else None
    records = shares.share_records(recordings, metadata, arguments.stretch)
    for output in outputs or [None]:
        with opened(output) as file:
            if (form := format_of(arguments, output)) == "html":
                from voxgender.reports.share_page import share_page

                file.write(share_page(records, recordings))
            elif form == "json":
                json.dump(records, file, ensure_ascii=False, indent=1)
            else:
                write_records(records, _TABLE if form == "table" else shares.COLUMNS, form, file)
    failed = [f"{path}: {found.error}" for path, found in recordings.items() if found.error]
    if failed:
        say(f"{len(failed)} file(s) failed and are in no total, such as {failed[0]}")
    return bool(failed)
