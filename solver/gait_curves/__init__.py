"""How a gait looks: curves over the stride for the feet, the knees, the trunk and the arms."""
