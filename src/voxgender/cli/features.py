"""Print a clip's 68 short-term statistics (paper 1) or its 20 specan columns (paper 2)."""

from voxgender.audio import RATE
from voxgender.batch.jobs import Features
from voxgender.cli import options
from voxgender.cli.output import Batch, add_output, emit
from voxgender.errors import VoxgenderError
from voxgender.features.clip import COLUMNS
from voxgender.model_folder import FrontEnd


def rate(text: str) -> int | None:
    return None if text == "native" else int(options.at_least(8000)(text))


def add_arguments(parser: options.Parser) -> None:
    options.add_paths(parser)
    parser.add_argument("--set", required=True, choices=("short-term", "specan"))
    parser.add_argument(
        "--rate", type=rate, default=RATE, metavar="HZ|native", help="default: %(default)s"
    )
    options.add_front_end(parser)
    add_output(parser)
    options.add_excerpt(parser)
    options.add_workers(parser)


def run(arguments: options.Arguments) -> int:
    if arguments.channel == "each":
        raise VoxgenderError("features takes the mix or one channel, not each")
    front_end = FrontEnd(arguments.set, block=arguments.block or None, denoise=arguments.denoise)
    job = Features(channel=arguments.channel, front_end=front_end, rate=arguments.rate)
    names = COLUMNS[arguments.set]
    with Batch(arguments, job, options.items_of(arguments, options.paths_of(arguments))) as batch:
        records = (
            record | dict(zip(names, map(float, record.get("features", ())), strict=False))
            for record in batch.records()
        )
        emit(arguments, records, ("path", *names, "error"))
    return bool(batch.failed)
