"""The failure that the command line reports in one line for each message, without a traceback."""


class CommandError(Exception):
    """A problem that the user can mend. Each message names the object and the remedy."""

    def __str__(self) -> str:
        return "\n".join(self.args)
