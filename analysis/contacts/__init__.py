"""When each foot is on the ground. Measure, Lint, Review, Lock Feet and the exporter all use this one detector."""
