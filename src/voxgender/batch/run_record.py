"""`voxgender-run.json`: what a folder's result files cannot say for themselves."""

import json
import posixpath

from voxgender import storage
from voxgender.errors import VoxgenderError
from voxgender.results import Record

RUN_RECORD = "voxgender-run.json"
FORMAT_VERSION = 1


class DamagedRecordError(VoxgenderError):
    pass


def write_run_record(folder: str, record: Record) -> None:
    with storage.write_whole(posixpath.join(folder, RUN_RECORD)) as file:
        file.write(json.dumps({"format_version": FORMAT_VERSION} | record, indent=2) + "\n")


def read_run_record(path: str) -> Record:
    try:
        with storage.open_bytes(path) as file:
            record: Record = json.load(file)
        later = record["format_version"] > FORMAT_VERSION
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise DamagedRecordError(f"{path} is damaged: {error}") from None
    if later:
        raise VoxgenderError(f"{path} was written by a later voxgender: upgrade")
    return {"unfinished": [], "outdated": [], "recordings": {}, "files": None} | record
