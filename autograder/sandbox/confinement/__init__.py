"""The guards around a worker. Nothing here knows how workers are started."""
