"""`grove doctor`. It stores nothing in the cluster: its only requests besides reads are dry runs."""
