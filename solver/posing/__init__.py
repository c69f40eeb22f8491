"""The second half of the method: from footfalls and a gait's curves to a pose on every frame."""
