"""`unbraid clean --remove auto` beside MNE with Picard and ICLabel."""
