"""One module a file format. Each imports its library, so import one only when it is needed."""
