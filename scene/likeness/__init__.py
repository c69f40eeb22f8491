"""Walk Like in the scene: playing a clip to learn from it, and keeping what was learned."""
