"""What a character plays, sampled and judged."""
