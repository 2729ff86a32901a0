"""`python -m grove_operator` is the `grove-operator` command."""

from grove_operator.main import main

main()
