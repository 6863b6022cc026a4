"""Copying a video from a web server that cannot seek."""

from collections.abc import Iterator
from http.client import HTTPException
from pathlib import Path
from urllib import request
from urllib.parse import unquote, urlsplit

from ..base.urls import public_url
from .container import STREAM_TIMEOUT


def download(url: str, path: Path) -> Iterator[None]:
    """Yields as it goes, so that it can be stopped. A password is sent only as the server asks."""
    try:
        parts = urlsplit(url)
        address = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        passwords = request.HTTPPasswordMgrWithDefaultRealm()
        if parts.username:
            passwords.add_password(None, address, unquote(parts.username), unquote(parts.password or ""))
        opener = request.build_opener(
            request.HTTPDigestAuthHandler(passwords), request.HTTPBasicAuthHandler(passwords)
        )
        with opener.open(address, timeout=STREAM_TIMEOUT) as response, path.open("wb") as file:
            while part := response.read(1 << 20):
                file.write(part)
                yield None
        return
    except (OSError, ValueError, HTTPException) as error:
        cause = getattr(error, "strerror", None) or type(error).__name__  # its own text may quote the address
    raise OSError(f"cannot download the video at {public_url(url)}: {cause}")
