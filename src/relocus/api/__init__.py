"""These are the public functions. Each checks its options, calls the core, and returns a result."""
