"""How a client verifies an API server's certificate."""

import ssl


def accept_older_authorities(context: ssl.SSLContext) -> None:
    """Turn off the checks of a certificate's form that Python 3.13 turned on, and that kubectl does not make.

    The certificates of older EKS and GKE clusters fail them, for lack of an Authority Key Identifier. Signatures,
    dates and names are verified as before.
    """
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
