"""Bake, cycles and export."""
