"""Where records go, and running a job over files into it."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, TYPE_CHECKING

from voxgender import __version__, storage
from voxgender.batch.inputs import Item
from voxgender.batch.jobs import Job
from voxgender.batch.runner import Result
from voxgender.cli.options import Arguments, Parser, runner_of
from voxgender.cli.terminal import say
from voxgender.formats.records import FORMATS, write_records, write_scores
from voxgender.model_folder import ModelFolder
from voxgender.results import Record

if TYPE_CHECKING:
    from voxgender.batch.journal import Journal


def add_output(parser: Parser, formats: Sequence[str] = FORMATS) -> None:
    parser.set_defaults(formats=formats)
    parser.add_argument("--format", choices=formats, help="default: the output's suffix, or table")
    parser.add_argument("--output", metavar="FILE", help="write here, not to standard output")


def format_of(arguments: Arguments, output: str | None) -> str:
    suffix = os.path.splitext(output or "")[1][1:].lower()
    return str(arguments.format or (suffix if suffix in arguments.formats else "table"))


def opened(output: str | None) -> contextlib.AbstractContextManager[IO[str]]:
    if output is None or output == "-":
        return contextlib.nullcontext(sys.stdout)
    return storage.write_whole(output)


def emit(
    arguments: Arguments, records: Iterable[Record], columns: Sequence[str], live: bool = False
) -> None:
    with opened(arguments.output) as file:
        write_records(records, columns, format_of(arguments, arguments.output), file, live)


def emit_scores(arguments: Arguments, records: Sequence[Record]) -> None:
    """Records with many measures. As a table, each measure is a line, with its interval."""
    if format_of(arguments, arguments.output) == "table":
        with opened(arguments.output) as file:
            write_scores(records, file)
    else:
        emit(arguments, records, list(records[0]))


class Batch(contextlib.ExitStack):
    """A job over files. With an output it keeps a journal, so that a second run does the rest."""

    def __init__(self, arguments: Arguments, job: Job, items: Sequence[Item]) -> None:
        super().__init__()
        self._arguments, self._job, self._items = arguments, job, items
        self.failed = 0
        self.live = len(items) == 1 and storage.is_pipe(items[0].path)
        self.journal: Journal | None = None

    def __enter__(self) -> Batch:
        arguments, job = self._arguments, self._job
        folder = vars(arguments).get("output_dir")
        output = folder or arguments.output
        others = [arguments.files_from, vars(arguments).get("turns")]
        storage.refuse_to_replace(
            [arguments.output], [*others, *(item.path for item in self._items)]
        )
        if output and not storage.is_device(output):
            from voxgender.batch.journal import open_journal

            model = job.model or ModelFolder.read()
            options = {k: v for k, v in vars(job).items() if k not in ("model", "threads")}
            settings = {
                "voxgender": __version__,
                "model": {"arch": model.config.arch, "digest": model.digest},
                "settings": {
                    "job": type(job).__name__,
                    "start": arguments.start,
                    "end": arguments.end,
                }
                | {name: getattr(value, "__dict__", value) for name, value in options.items()},
            }
            self.journal = self.enter_context(open_journal(output, settings, folder=bool(folder)))
        return self

    def results(
        self, on_file: Callable[[str, list[Record]], None] | None = None
    ) -> Iterator[Result]:
        results = runner_of(self._arguments).run(self._job, self._items, self.journal)
        self.callback(getattr(results, "close"))  # noqa: B009  (stops the workers on any failure)
        for item, records in results:
            yield item, self._checked(item, records, on_file)
        if self.journal and self.journal.reused:
            say(f"{self.journal.reused} of {len(self._items)} files were already done")

    def records(
        self, on_file: Callable[[str, list[Record]], None] | None = None
    ) -> Iterator[Record]:
        return (record for _, records in self.results(on_file) for record in records)

    def _checked(
        self,
        item: Item,
        records: Iterable[Record],
        on_file: Callable[[str, list[Record]], None] | None,
    ) -> Iterator[Record]:
        seen, problem = [], None
        for record in records:
            self.failed += bool(record.get("error"))
            problem = record.get("error") or record.get("warning")
            if on_file and not record.get("error"):
                seen.append(record)
            yield record | {"path": item.path}
        if problem:
            say(f"{item.path}: {problem}")
        if on_file and seen:
            on_file(item.path, seen)
