"""The decisions about what to replace or remove, and when. Each module is named for the feature that users know."""
