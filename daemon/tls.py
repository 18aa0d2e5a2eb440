"""Whose certificates are trusted, and why one was not."""

import re
import ssl
from pathlib import Path

from simulator.errors import InputError

_REFUSAL = re.compile(r"CERTIFICATE_VERIFY_FAILED\] certificate verify failed: ([\w ,-]+)")
_UNKNOWN_AUTHORITY = re.compile(r"unable to get|self.signed")


def client_context(ca_file: Path | None, user: str) -> ssl.SSLContext:
    """Trust the authorities in `ca_file`, or without one this computer's.

    From 3.13 Python refuses a certificate that lacks extensions which RFC 5280 asks for, as most home-made
    ones do. An authority that the user named is spared that. Signatures, dates and names are still checked.
    """
    try:
        context = ssl.create_default_context(cafile=ca_file)
    except ssl.SSLError:
        raise InputError(f"the ca_file of {user}, {ca_file}, holds no certificate in PEM form") from None
    except OSError as error:
        raise InputError(f"cannot read the ca_file of {user}, {ca_file}: {error.strerror}") from None
    if ca_file:
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # it need not be a root
    return context


def refusal(said: str, ca_file: Path | None) -> str | None:
    """Return why a certificate was refused, if a library's error says that. It names no host."""
    if not (found := _REFUSAL.search(said)):
        return None
    reason = found[1].strip()
    if "mismatch" in reason and "not valid for" in reason:
        return "certificate is for another name; write the host in the url as the certificate has it"
    if _UNKNOWN_AUTHORITY.search(reason):
        advice = "ca_file should hold" if ca_file else "set ca_file to"
        return (
            f"certificate is not trusted ({reason}); {advice} the certificate of the authority that signed it"
        )
    return f"certificate is not trusted ({reason})"
