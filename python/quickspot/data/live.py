"""Cameras and streams: telling them from files behind a URL, and connecting again after a drop."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from .video import STREAM_TIMEOUT_MS, Video

FIRST_WAIT, LONGEST_WAIT = 0.5, 15.0
# A wait is slept in parts this long, so that it can be stopped.
NAP = 0.1

log = logging.getLogger("quickspot")


def is_http(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def is_served_file(url: str) -> bool:
    """Whether a web server gives a length in bytes for `url`, and it is no playlist or endless series."""
    from base64 import b64encode
    from http.client import HTTPException
    from urllib.request import Request, urlopen

    # Whatever is wrong with the address is reported when the decoder opens it.
    with suppress(OSError, ValueError, HTTPException):
        parts = urlsplit(url)
        user, _, host = parts.netloc.rpartition("@")
        if not is_http(url) or parts.path.lower().endswith((".m3u8", ".mpd")):
            return False
        request = Request(parts._replace(netloc=host).geturl(), method="HEAD")
        if user:
            request.add_unredirected_header(
                "Authorization", f"Basic {b64encode(unquote(user).encode()).decode()}"
            )
        with urlopen(request, timeout=STREAM_TIMEOUT_MS / 1000) as response:
            kind = response.headers.get_content_type()
            is_endless = any(word in kind for word in ("multipart", "mpegurl", "dash"))
            return not is_endless and int(response.headers.get("Content-Length", 0)) > 0
    return False


def connections(video: Video, reopen: Callable[[], Video], may_replay: bool) -> Iterator[Video | None]:
    """`video`, and each time that one has been read to its end, another that counts frames on from it.

    It yields None while it waits. It gives up only on a source that `may_replay` a file, once that starts
    with the very same pixels again. (A JPEG camera that sees no change may do so too, and is kept.)
    """
    wait, opening = FIRST_WAIT, None
    while True:
        earlier, opening = opening, video.opening() if may_replay else None
        if opening and opening == earlier:
            with video:
                log.warning("note: %s starts over, so it is a file and has ended", video.name)
            return
        before = video.decoded
        yield video
        if video.decoded > before:
            wait = FIRST_WAIT
        lost, trouble = video, f"lost after {video.decoded} frames"
        while video is lost:
            log.warning("note: %s was %s; trying again in %g s", lost.name, trouble, wait)
            for _ in range(round(wait / NAP)):
                time.sleep(NAP)
                yield None
            wait, trouble = min(2 * wait, LONGEST_WAIT), "not reached"
            with suppress(OSError):
                video = reopen()
        video.decoded = lost.decoded
