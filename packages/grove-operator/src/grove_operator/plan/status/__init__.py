"""The status of each kind. A parent is summed up from what its children have reported, so it is never ahead."""
