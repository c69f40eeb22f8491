"""A body as the solver knows it: its proportions, its feet and its legs."""
