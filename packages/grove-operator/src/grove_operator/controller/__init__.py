"""Joins the pure plan to the runtime: changes mark units, a unit is planned, and the executor writes."""
