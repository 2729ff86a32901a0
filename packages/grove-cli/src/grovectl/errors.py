"""The failure that the command line reports as one line."""


class CommandError(Exception):
    """Something that the user can mend. The message names the object and the remedy."""
