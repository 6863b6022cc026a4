"""Telling URLs from paths, and showing them without their passwords and tokens."""

import os
import re


def public_name(path: str | os.PathLike[str]) -> str:
    """`path` as a message may show it. It may really be a URL, even one with spaces in its password."""
    text = str(path)
    if re.match(r"[^:/\\]+:[^/\\]+@", text):  # a URL whose scheme was forgotten
        return public_url(f"x://{text}").replace("x://", "...@")
    return public_url(text) if re.match(r"[a-zA-Z][a-zA-Z0-9+]+:/", text) else without_secrets(text)


def is_url(text: str) -> bool:
    return re.match(r"[a-zA-Z][a-zA-Z0-9+]+://", text) is not None


def public_url(url: str) -> str:
    """Only the scheme, host and port: cameras put passwords and tokens in every other part.

    >>> public_url("rtsp://admin:secret@camera:554/live?token=secret")
    'rtsp://camera:554'
    """
    # An @ further on may end a password that holds a slash, and then what looks like the host is secret.
    plain = re.fullmatch(r"[^:]+:/+(?:[^/?#]*@)?([\w.-]+(?::\d+)?|\[[\w:.]+\](?::\d+)?)(?:[/?#][^@]*)?", url)
    return f"{url.partition(':')[0]}://{plain[1] if plain else '...'}"


def without_secrets(text: str) -> str:
    """`text` with each URL in it cut down by `public_url`."""
    # pathlib turns :// into :/
    return re.sub(r"\b[a-zA-Z][a-zA-Z0-9+]+:/\S*[^\s:;'\",.)]", lambda url: public_url(url[0]), text)
