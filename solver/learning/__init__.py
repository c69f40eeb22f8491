"""Walk Like: a clip's mean stride is learned once, and then fitted to each body that is to walk like it."""
