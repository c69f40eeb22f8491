"""Which bones take keys: a plain skeleton's own, or a control rig's controls."""
