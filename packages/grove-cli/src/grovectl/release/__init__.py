"""`grove install`, `upgrade` and `uninstall`: Grove's Helm release."""
