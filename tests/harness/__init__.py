"""What the tests of every package share. The fixtures built on it are in the root conftest.py."""
