"""The checks and the bookkeeping that a policy goes through to delete something that may be serving."""
