"""Grounds and paths."""
