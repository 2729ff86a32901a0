"""A set's revisions, and the edits that steer its update, for the clients and the CLI. This is not a public API."""
