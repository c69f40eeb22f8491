"""A plan, sampled through each stance and each swing: what the curves of a gait are functions of."""
