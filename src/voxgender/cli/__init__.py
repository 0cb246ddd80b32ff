"""The `voxgender` command. Only the chosen command's module is imported, to start quickly."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence

from voxgender import __version__, storage
from voxgender.errors import VoxgenderError
from voxgender.formats.text import printable
from voxgender.results import DISCLAIMER

COMMANDS = {
    "predict": "label clips: female, male, mixed, uncertain or no_speech",
    "segment": "cut recordings into female, male, music, noise and silence",
    "report": "speaking time and women's share, as a page or a table",
    "audit": "find the speakers of a corpus whose labels deserve a listen",
    "adapt": "fine-tune the bundled model on a few labelled speakers",
    "evaluate": "score a model on a corpus, or timelines against a reference",
    "features": "compute either paper's features",
    "explore": "draw a corpus's PCA plot and rank its features",
    "train": "train one of the papers' models",
    "compare": "train all of a paper's models and print its table",
    "attention": "plot where in a clip an attention-bilstm-frames model listens",
    "serve": "run the HTTP service and its web page",
}
_EXTRAS = {
    "train": ("torch", "sklearn", "skl2onnx", "scipy", "matplotlib", "onnx"),
    "serve": ("fastapi", "starlette", "uvicorn", "pydantic", "prometheus_client", "anyio"),
    "cluster": ("distributed", "dask"),
}


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "voxgender",
        description="Tell from speech whether a voice sounds female or male.",
        epilog=DISCLAIMER,
    )
    parser.add_argument("--version", action="version", version=f"voxgender {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose)
        if name in argv[:1]:
            module = importlib.import_module(f"{__name__}.{name}")
            command.description = module.__doc__
            command.set_defaults(run=module.run)
            module.add_arguments(command)
            return command.parse_intermixed_args(argv[1:])
    parser.parse_args(argv)
    parser.print_help()
    raise SystemExit(2)


def main(argv: Sequence[str] | None = None) -> int:
    """Exit with 0, with 1 if any file failed, with 2 if nothing could be done, or 130 on Ctrl-C."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin against ours
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        arguments = _parse(sys.argv[1:] if argv is None else argv)
        status = int(arguments.run(arguments) or 0)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        print("voxgender: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except VoxgenderError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename or 'cannot write'}: {storage.explain(error)}"
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        extra = next((name for name, packages in _EXTRAS.items() if package in packages), "all")
        message = f"this needs {package}: in voxgender's folder, run pip install '.[{extra}]'"
    print(f"voxgender: {printable(message)}", file=sys.stderr)
    return 2
