"""Readers and writers of tables and timelines."""
