"""A bone map from a skeleton's structure: its hierarchy, joints, symmetry and skin. Names only break ties."""

from .body import NO_LEGS, detect, likely_maps

__all__ = ["NO_LEGS", "detect", "likely_maps"]
