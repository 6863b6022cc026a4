"""Opening files and URLs with PyAV, which is imported only then. Errors come out plain, with no password."""

from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from ..base.image_file import BRAND_BYTES, refuse_heic
from ..base.images import check_size
from ..base.paths import PathLike, existing, is_video
from ..base.urls import public_url

if TYPE_CHECKING:
    from av import VideoStream
    from av.container import Container, InputContainer

# Seconds of silence after which a stream is lost. A playlist is silent between its segments.
STREAM_TIMEOUT, PLAYLIST_TIMEOUT = 10.0, 30.0
PLAYLIST_SUFFIXES = (".m3u8", ".mpd")
URL_OPTIONS = {"fpsprobesize": "0"}  # measuring the rate would hold back the first seconds
RTSP_OPTIONS = {
    **URL_OPTIONS,
    "rtsp_flags": "prefer_tcp",  # UDP loses packets under load
    "allowed_media_types": "video",
}
FALLBACK_FPS = 25.0
# A higher stated rate is the unit of the timestamps, as in a browser's WebM.
MAX_STATED_FPS = 480


class Unreachable(OSError):
    """A camera or stream cannot be opened now, but may be later."""


def open_file(path: PathLike, name: str | None = None) -> "InputContainer":
    """A file that holds video, to be closed by the caller. Messages call it `name`."""
    from .pyav import av

    file, name = existing(path).absolute(), name or str(path)
    with file.open("rb") as opened:  # raises the usual error if it is not permitted
        refuse_heic(name, opened.read(BRAND_BYTES))
    try:
        return _with_video(av.open(file), name)
    except av.FFmpegError:
        raise _undecodable(name) from None


def open_url(url: str) -> "InputContainer":
    """A stream or a served file, to be closed by the caller.

    Raises:
        PermissionError: the password is wrong.
        Unreachable: trying again may help.
        ValueError: the address is not a video's.
    """
    from .pyav import av

    av.logging.set_level(None)  # FFmpeg's log quotes URLs and requests
    name, path = public_url(url), _path_of(url)
    timeout = PLAYLIST_TIMEOUT if path.endswith(PLAYLIST_SUFFIXES) else STREAM_TIMEOUT
    options = RTSP_OPTIONS if url.lower().startswith("rtsp") else URL_OPTIONS
    try:
        container = av.open(url, container_options=options, timeout=timeout)
        return _with_video(container, name)
    except av.FFmpegError as error:
        kind, cause = type(error), "no answer" if isinstance(error, av.ExitError) else error.strerror
    # Raised out here, so that PyAV's error, which holds the URL, is not even its context.
    if kind in (av.HTTPUnauthorizedError, av.HTTPForbiddenError):
        raise PermissionError(f"cannot open the stream at {name}: it refuses the user name or password")
    # A playlist gives the same error while it is being written, or when its first segment cannot be had.
    is_no_video = kind is av.InvalidDataError and is_http(url) and not path.endswith(PLAYLIST_SUFFIXES)
    is_missing_file = kind is av.HTTPNotFoundError and is_video(path)
    is_final = is_no_video or is_missing_file or kind is av.ProtocolNotFoundError
    raise (ValueError if is_final else Unreachable)(f"cannot open the stream at {name}: {cause}")


def is_http(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def video_stream(container: "InputContainer") -> "VideoStream":
    """The main one: a file may also hold a cover picture."""
    from av import VideoStream

    best = container.streams.best("video")
    return best if isinstance(best, VideoStream) else container.streams.video[0]


def nominal_fps(stream: "VideoStream") -> float:
    """The rate that a stream states, which only its timestamps can confirm."""
    rates = [stream.guessed_rate, stream.average_rate]
    if not has_timestamps(stream):
        rates.insert(0, stream.codec_context.framerate)
    return next((float(rate) for rate in rates if rate and 0 < rate <= MAX_STATED_FPS), FALLBACK_FPS)


def has_timestamps(stream: "VideoStream") -> bool:
    """False for a raw stream and for Motion JPEG over HTTP, whose timestamps FFmpeg makes up."""
    format = stream.container.format
    return not (has_flag(stream.container, "no_timestamps") or format.name.endswith(("mpjpeg", "_pipe")))


def skip_deblocking(stream: "VideoStream") -> None:
    """Before decoding: saves a fifth of H.264's time, for frames that will be shrunk. Key frames are still
    deblocked, so only what moves gets faint block edges."""
    if stream.codec_context.name == "h264":
        stream.codec_context.options["skip_loop_filter"] = "nokey"


def has_flag(container: "Container", name: str) -> bool:
    """Whether its format has this one of `av.format.Flags`."""
    from av.format import Flags

    return bool(container.format.flags & Flags[name].value)


def _with_video(container: "InputContainer", name: str) -> "InputContainer":
    try:
        codec = video_stream(container).codec_context if container.streams.video else None
        if codec is None or codec.name == "ansi":  # FFmpeg plays text files
            raise _undecodable(name)
        check_size(name, codec.width, codec.height)
    except ValueError:
        container.close()
        raise
    return container


def _undecodable(name: str) -> ValueError:
    return ValueError(f"{name} cannot be decoded: it is damaged, or neither an image nor a video")


def _path_of(url: str) -> str:
    try:
        return urlsplit(url).path.lower()
    except ValueError:  # its text may quote the password, such as one with brackets
        return ""
