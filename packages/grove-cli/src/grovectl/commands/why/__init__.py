"""`grove why`. It only reads, and prefers facts to the operator's words, so it also serves the Go operator."""
