"""Review's pictures, and the skeleton overlay."""
