"""Joins the pure plan to the runtime: a change enqueues keys, each key is planned, and the executor writes."""
