"""Print and plot the weight that an attention-bilstm-frames model gives each frame of a clip."""

from pathlib import Path

from voxgender.cli import options
from voxgender.cli.output import add_output, emit
from voxgender.cli.terminal import say
from voxgender.errors import ModelError
from voxgender.storage import refuse_to_replace


def add_arguments(parser: options.Parser) -> None:
    parser.add_argument("clip", metavar="CLIP", help="its first 20 seconds are used")
    parser.add_argument("--model", required=True, metavar="DIR")
    options.add_figures(parser)
    add_output(parser)


def run(arguments: options.Arguments) -> None:
    from voxgender.audio import Audio, load
    from voxgender.features.clip import MAX_SECONDS, clip_features
    from voxgender.features.short_term import STEP
    from voxgender.training.plots import plot_attention

    refuse_to_replace([arguments.output], [arguments.clip])
    model = options.load_model(arguments)
    if model.config.arch != "attention-bilstm-frames":
        raise ModelError(f"only attention-bilstm-frames attends over time, not {model.config.arch}")
    samples, rate = load(Audio(arguments.clip, end=MAX_SECONDS))
    weights = model.run(clip_features(samples, rate, model.config.front_end)[None], ["attention"])[
        0
    ]
    records = [{"time": round(n * STEP, 3), "weight": w} for n, w in enumerate(weights.tolist(), 1)]
    plot_attention(samples, rate, records, Path(arguments.figures, "attention.png"))
    emit(arguments, records, ("time", "weight"))
    say(f"attention.png is in {arguments.figures}")
