"""Keys, actions and NLA strips."""
