"""A bone map from a skeleton's structure: its hierarchy, joints, symmetry and skin. Names only break ties."""

from .body import detect, likely_maps

__all__ = ["detect", "likely_maps"]
