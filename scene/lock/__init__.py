"""Lock Feet."""
