"""A character's skeleton, skin, constraints and bone map."""
