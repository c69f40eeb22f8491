"""Lint Curves, and its repairs."""
