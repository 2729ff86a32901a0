"""Tests against the real KAI and Volcano, which `make test-schedulers` runs."""
