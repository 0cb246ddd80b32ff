"""Serve the API and the web page. Any address but loopback needs a token in VOXGENDER_TOKEN."""

import os
import socket
from dataclasses import fields

from voxgender.cli import options
from voxgender.cli.terminal import say
from voxgender.errors import VoxgenderError
from voxgender.server.settings import Limits, is_loopback


def add_arguments(parser: options.Parser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    parser.add_argument(
        "--port", type=options.at_least(0), default=8000, help="default: %(default)s"
    )
    options.add_model(parser)
    for limit in fields(Limits):
        parser.add_argument(
            f"--{limit.name.replace('_', '-')}",
            type=options.at_least(1) if limit.type is int else options.at_least(0.001, float),
            default=limit.default,
            metavar="N",
            help=f"limit on the {limit.metadata['help']} (default: %(default)s)",
        )


def run(arguments: options.Arguments) -> None:
    host, token = arguments.host, os.environ.get("VOXGENDER_TOKEN", "").strip() or None
    if not (token or is_loopback(host)):
        raise VoxgenderError(
            f"--host {host} is open to others: set an API token in VOXGENDER_TOKEN"
        )

    from voxgender.recognizer import Recognizer
    from voxgender.server.app import create_app, serve

    limits = Limits(**{limit.name: getattr(arguments, limit.name) for limit in fields(Limits)})
    app = create_app(Recognizer(arguments.model), limits, token)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, arguments.port), family=family)
    except (OSError, OverflowError) as error:
        raise VoxgenderError(f"cannot listen on {host}, port {arguments.port}: {error}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    say(f"Open http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/")
    serve(app, listener)
