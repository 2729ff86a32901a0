"""Works out the status of each kind. It reports what exists and what the policies have decided, and decides nothing."""
