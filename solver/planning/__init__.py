"""The first half of the method: from a request to a trajectory, a cadence and footfalls."""
