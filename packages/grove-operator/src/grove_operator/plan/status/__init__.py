"""Works out the status of each kind. It reports what is there and what the policies have decided, and decides nothing
itself.
"""
