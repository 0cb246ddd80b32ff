"""Anything that holds sound, as blocks of samples."""

from voxgender.audio.convert import RATE, Converter, Samples, as_channels
from voxgender.audio.source import Audio, Source, load

__all__ = ["RATE", "Audio", "Converter", "Samples", "Source", "as_channels", "load"]
