"""Labelled speech as it lies on disk."""

from voxgender.corpus.corpus import Clip, Corpus
from voxgender.corpus.layouts import read_corpus

__all__ = ["Clip", "Corpus", "read_corpus"]
