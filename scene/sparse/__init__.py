"""A dense bake, keyed again as an animator would have keyed it."""
