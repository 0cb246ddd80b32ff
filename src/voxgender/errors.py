"""The exceptions that voxgender raises on purpose. Their messages are written for users."""


class VoxgenderError(Exception):
    """The root of every error that voxgender raises on purpose."""


class AudioError(VoxgenderError):
    """The input cannot be read as audio."""


class LimitError(AudioError):
    """The input is past a limit that the caller set."""


class ModelError(VoxgenderError):
    """A model folder is missing, damaged, or cannot do what was asked."""


class TableError(VoxgenderError):
    """A table, a reference or a saved result cannot be read."""


class CorpusError(VoxgenderError):
    """A corpus cannot be read, or cannot serve for what was asked."""
