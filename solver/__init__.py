"""Body, gait, path and ground in; motion out. numpy only."""
