"""Reading a ground, and fitting footprints to it. Generated walks and locked clips share this."""
