"""Print the speakers whose labels or clips deserve a listen, most suspect first.
The corpus is never changed.
"""

import sys

from voxgender import audit, storage
from voxgender.batch.jobs import Predict
from voxgender.cli import options
from voxgender.cli.output import add_output, emit
from voxgender.cli.terminal import say
from voxgender.dataset import items_of
from voxgender.errors import CorpusError
from voxgender.formats.records import write_records


def add_arguments(parser: options.Parser) -> None:
    options.add_corpus(parser)
    options.add_model(parser)
    add = parser.add_argument
    add(
        "--by",
        action="append",
        default=[],
        metavar="COLUMN",
        help="for the balance (default: language and split)",
    )
    add("--balance", action="store_true", help="print the balance as the records, not the suspects")
    add("--html", metavar="FILE", help="write a page with excerpts to play")
    add("--estimates", metavar="FILE.csv", help="write the model's label for every clip")
    add_output(parser)
    options.add_workers(parser)


def run(arguments: options.Arguments) -> None:
    corpus = options.corpus_of(arguments, labelled=False)
    if corpus.features is not None or not corpus.clips:
        raise CorpusError(f"{corpus.path} names no audio, which an audit needs")
    for column in arguments.by:
        corpus.column(column)
    results = options.runner_of(arguments).run(
        Predict(options.model_of(arguments)), items_of(corpus)
    )
    predictions = [record for _, records in results for record in records]
    suspects = audit.find_suspects(corpus, predictions)
    balance = audit.balance(corpus, predictions, arguments.by)
    if arguments.balance:
        emit(arguments, balance, list(balance[0]))
    else:
        write_records(balance, list(balance[0]), "table", sys.stderr)
        say(f"{len(suspects)} suspect speaker(s)")
        emit(arguments, (suspect.record for suspect in suspects), audit.SUSPECT_COLUMNS)
    if arguments.estimates:
        with storage.write_whole(arguments.estimates) as file:
            write_records(audit.estimates(corpus, predictions), audit.ESTIMATE_COLUMNS, "csv", file)
    if arguments.html:
        from voxgender.reports.audit_page import audit_page

        with storage.write_whole(arguments.html) as file:
            file.write(audit_page(corpus, suspects, balance))
