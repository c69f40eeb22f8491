"""Strides and idles that repeat, for games."""
