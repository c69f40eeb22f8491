"""Generate, Update and Remove Walk."""
