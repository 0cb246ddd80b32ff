"""The speaking-time report."""

import io
from collections.abc import Mapping
from itertools import groupby

from voxgender.formats.annotations import Annotation
from voxgender.formats.records import write_records
from voxgender.reports import render_page
from voxgender.results import SEGMENT_LABELS, Record, cells
from voxgender.shares import COLUMNS

_CELLS = 300  # across a timeline


def share_page(records: list[Record], recordings: Mapping[str, Annotation]) -> str:
    """The tables are data that a script draws a page at a time, so any number opens quickly."""
    table = io.StringIO()
    write_records(records, COLUMNS, "csv", table)
    strips = [
        _strip(recordings[record["group"]]) if record["by"] == "file" else "" for record in records
    ]
    data = {
        "columns": COLUMNS,
        "rows": [[record[column] for column in COLUMNS] for record in records],
        "strips": strips,
        "labels": SEGMENT_LABELS,
        "csv": table.getvalue(),
    }
    return render_page(
        "report.html",
        overall=next(record for record in records if record["by"] == "overall"),
        failed=[record for record in records if record["error"]],
        flagged=[record for record in records if record["warning"] and not record["error"]],
        data=data,
    )


def _strip(annotation: Annotation) -> str:
    """Runs of cells, each as a letter for the label and a count."""
    runs = groupby(cells(annotation.turns, _CELLS) if annotation.turns else [])
    return "".join(f"{'abcde'[SEGMENT_LABELS.index(label)]}{len(list(run))}" for label, run in runs)
