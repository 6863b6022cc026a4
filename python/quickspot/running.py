"""Running a detector over images, folders, videos and cameras."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .data import drawing
from .data.atomic import check_not_an_input, check_output
from .data.frame_range import ENDLESS, FrameRange, frame_slice
from .data.paths import PathLike, is_image
from .data.result_writers import MotWriter, writer_for, writing_results
from .data.sources import ErrorHandler, Frame, Source, files_of, frames_of, is_live
from .detections import Detections
from .images import Image

if TYPE_CHECKING:
    from .detector import Detector


@dataclass(frozen=True)
class Totals:
    frames: int
    detections: int


def detect_sources(
    detector: "Detector",
    sources: Source | Iterable[Source],
    *,
    frames: FrameRange = None,
    on_error: ErrorHandler | None = None,
    **options: Any,
) -> Generator[tuple[Frame, Detections], None, None]:
    """Each frame of each source, in order, with what `detector` finds in it.

    `frames` and `on_error` are as in `read_frames`; `options` are those of `Detector.detect`.
    """
    chosen = frame_slice(frames)
    for in_turn, group in groupby(_listed(sources), lambda source: _needs_a_stream(detector, source)):
        if not in_turn:
            with closing(frames_of(list(group), chosen, on_error)) as decoded:
                yield from _detect_in_parallel(detector, decoded, options)
            continue
        for source in group:
            stream = detector.stream(**options)
            drops_motion = bool(detector.camera and detector.camera.flow) and is_live(source)
            with closing(
                frames_of([source], chosen, on_error, bool(detector.camera), drops_motion)
            ) as decoded:
                for frame in decoded:
                    # Nothing is known to have moved in the first frame of a connection.
                    previous = frame.image if frame.previous is None else frame.previous
                    try:
                        found = stream.detect(frame.image, previous=previous if drops_motion else None)
                    except ValueError as cause:
                        error = ValueError(f"{frame.source}: {cause}")
                        if on_error is None:
                            raise error from None
                        on_error(error)
                        if frame.fps is None:
                            continue
                        break  # a video's other frames have the same shape
                    if frame.is_picked:
                        yield frame, found


def detect_to_files(
    detector: "Detector",
    sources: Source | Iterable[Source],
    output: PathLike | None = None,
    *,
    draw: PathLike | None = None,
    masks: PathLike | None = None,
    frames: FrameRange = None,
    on_error: ErrorHandler | None = None,
    on_frame: Callable[[Frame, Detections], None] | None = None,
    **options: Any,
) -> Totals:
    """`detect_sources`, written as it goes to `output` (.csv, .json or .txt; None is CSV on standard
    output) and drawn to `draw` (an image, a folder or a video). A shape model's masks go to the folder
    `masks`, a PNG for each frame. `on_frame` is called after each frame."""
    sources = _listed(sources)
    if output is not None:
        if writer_for(output) is MotWriter and len(sources) > 1:
            raise ValueError(f"MOT text holds one video or folder, not {len(sources)}; use .csv or .json")
        check_output(output, files_of(sources))
    if draw is not None:
        _check_draw(draw, sources, frame_slice(frames))
    if masks is not None:
        _check_masks(masks, detector, sources, draw)

    done = detections = 0
    with ExitStack() as stack:
        results = detect_sources(detector, sources, frames=frames, on_error=on_error, **options)
        # Files are opened only once there is a result, so that a mistyped source costs no earlier output.
        first = next(stack.enter_context(closing(results)), None)
        if first is None:
            return Totals(0, 0)
        save = None if draw is None else stack.enter_context(drawing.saving_pictures(draw))
        save_masks = None if masks is None else drawing.folder_saver(Path(masks), lossless=True)
        writer = stack.enter_context(writing_results(output))
        for frame, found in chain([first], results):
            writer.write(frame, found)
            writer.file.flush()
            if save:
                save(frame, drawing.draw(frame.image, found))
            if save_masks:
                save_masks(frame, drawing.mask_picture(found))
            if on_frame:
                on_frame(frame, found)
            done += 1
            detections += len(found)
    return Totals(done, detections)


def _listed(sources: Source | Iterable[Source]) -> list[Source]:
    listed = [sources] if isinstance(sources, str) or not isinstance(sources, Iterable) else list(sources)
    for source in listed:
        if not isinstance(source, str | int) and not hasattr(source, "__fspath__"):
            raise TypeError(f"a source must be a path, a camera number or a URL, not {type(source).__name__}")
    return listed


def _needs_a_stream(detector: "Detector", source: Source) -> bool:
    return is_live(source) or detector.camera is not None


def _detect_in_parallel(
    detector: "Detector", frames: Iterator[Frame], options: dict[str, Any]
) -> Iterator[tuple[Frame, Detections]]:
    in_flight: deque[Frame] = deque()

    def images() -> Iterator[Image]:
        for frame in frames:
            in_flight.append(frame)
            yield frame.image

    for found in detector.detect_many(images(), **options):
        yield in_flight.popleft(), found


def _check_masks(
    folder: PathLike, detector: "Detector", sources: Sequence[Source], draw: PathLike | None
) -> None:
    if not detector.gives_masks:
        raise ValueError("this model gives no masks: train one with --method ism or --method chamfer")
    if draw is not None and Path(draw).resolve() == Path(folder).resolve():
        raise ValueError(
            f"masks and drawings would overwrite each other in {folder}; give each its own folder"
        )
    _check_folder(folder, sources)


def _check_folder(path: PathLike, sources: Sequence[Source]) -> None:
    if Path(path).is_file():
        raise NotADirectoryError(f"cannot draw into {path}: it is a file, not a folder")
    # Pictures take their sources' names.
    check_not_an_input(path, {file.resolve().parent for file in files_of(sources) if is_image(file)})


def _check_draw(path: PathLike, sources: Sequence[Source], frames: slice) -> None:
    if drawing.names_folder(path):
        _check_folder(path, sources)
        return
    check_output(path, files_of(sources))
    one_frame = len(sources) == 1 and (is_image(str(sources[0])) or len(range(ENDLESS)[frames]) == 1)
    if is_image(path) and not one_frame:
        raise ValueError(f"{path} can hold one frame only; draw to a folder or a video, or pick one frame")
