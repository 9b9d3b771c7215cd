"""Getting models, converting them and running them: caches, sessions, threads and processes."""
