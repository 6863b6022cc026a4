"""Running a detector over images, folders, videos and cameras."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..base.atomic import check_output
from ..base.detections import Detections
from ..base.paths import PathLike
from ..base.progress import Progress
from ..detection.engine import DetectionOptions
from ..outputs import pictures
from ..outputs.result_writers import CocoWriter, MotWriter, writer_for, writing_results
from ..video.frame_range import FrameRange, frame_slice
from ..video.sources import ErrorHandler, Frame, Source, files_of, listed
from .job import Job
from .lock import locked
from .work import Work

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from ..detection.detector import Detector

# Rows from files reach the disk this often. A live source's, which cannot be made again, do so at once.
FLUSH_SECONDS = 0.2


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
    with Job(
        Work(detector, frame_slice(frames), DetectionOptions(**options)), listed(sources), on_error=on_error
    ) as job:
        yield from _results(job)


def detect_to_files(
    detector: "Detector",
    sources: Source | Iterable[Source],
    output: PathLike | None = None,
    *,
    draw: PathLike | None = None,
    blur: bool = False,
    masks: PathLike | None = None,
    coco_ids: PathLike | None = None,
    frames: FrameRange = None,
    executor: "Executor | None" = None,
    progress: Progress | None = None,
    on_error: ErrorHandler | None = None,
    on_frame: Callable[[Frame, Detections], None] | None = None,
    **options: Any,
) -> Totals:
    """`detect_sources`, written as it goes to `output` (.csv, .json or .txt; None is CSV on standard
    output) and drawn to `draw` (an image, a folder or a video). A shape model's masks go to the folder
    `masks`, a PNG for each frame. `on_frame` is called after each frame is written. A .json `output` takes
    its image and category ids from the COCO annotations `coco_ids`, so that other tools can score it.
    `blur` blurs the detections in `draw`, and also those too weak to be reported.

    Videos are split into chunks, for `executor` if there is one, and else for this process's threads. A call
    that was interrupted goes on after the chunks that it finished for the same `output`.
    `progress(source, done, total)` counts bytes of the sources.
    """
    sources, chosen = listed(sources), frame_slice(frames)
    if output is not None:
        if writer_for(output) is MotWriter and len(sources) > 1:
            raise ValueError(f"MOT text holds one video or folder, not {len(sources)}; use .csv or .json")
        check_output(output, files_of(sources))
    ids = None
    if coco_ids is not None:
        from ..outputs.coco_ids import CocoIds

        if output is None or writer_for(output) is not CocoWriter:
            raise ValueError("--coco-ids is for COCO results; give an output that ends in .json")
        check_output(output, [Path(coco_ids)])
        ids = CocoIds(coco_ids, detector.classes)
    if draw is not None:
        pictures.check_drawing(draw, sources, chosen)
    if masks is not None:
        _check_masks(masks, detector, sources, draw)

    needs_pixels = draw is not None or on_frame is not None
    asked = searched = DetectionOptions(**options)
    blurring = None
    if blur and draw is not None:
        from ..outputs.blurring import WEAK_SHARE, Blur

        searched, blurring = replace(asked, min_confidence=WEAK_SHARE * asked.min_confidence), Blur()
    work = Work(detector, chosen, searched, keeps_masks=needs_pixels or masks is not None)
    job = Job(
        work,
        sources,
        output=output,
        executor=executor,
        needs_pixels=needs_pixels,
        on_error=on_error,
        progress=progress,
    )
    if draw is not None or masks is not None:
        from ..outputs import drawing

    done = detections = 0
    with job, ExitStack() as stack:
        results = _results(job)
        if draw is not None and not pictures.names_folder(draw):
            stack.enter_context(locked(draw))
        # Files are opened only once there is a result, so that a mistyped source costs no earlier output.
        if (first := next(results, None)) is None:
            return Totals(0, 0)
        save = (
            None if draw is None else stack.enter_context(pictures.saving_pictures(draw, job.partial_folder))
        )
        save_masks = None if masks is None else pictures.folder_saver(Path(masks), lossless=True)
        writer = stack.enter_context(writing_results(output, job.partial_folder, ids))
        flush_due, flush_seconds = 0.0, 0 if job.is_live or on_frame else FLUSH_SECONDS
        for frame, found in chain([first], results):
            boxes, found = found.xyxy, found[found.confidence >= asked.min_confidence] if blurring else found
            writer.write(frame, found)
            if (now := time.monotonic()) >= flush_due:
                writer.file.flush()
                flush_due = now + flush_seconds
            if save:
                seconds = None if frame.fps is None else frame.seconds
                image = blurring(frame.image, boxes, seconds) if blurring else frame.image
                save(frame, drawing.draw(image, found))
            if save_masks:
                save_masks(frame, drawing.mask_picture(found))
            if on_frame:
                on_frame(frame, found)
            done += 1
            detections += len(found)
    return Totals(done, detections)


def _results(job: Job) -> Iterator[tuple[Frame, Detections]]:
    return ((each.as_frame(), each.detections) for each in job.observations())


def _check_masks(
    folder: PathLike, detector: "Detector", sources: Sequence[Source], draw: PathLike | None
) -> None:
    if not detector.gives_masks:
        raise ValueError("this model gives no masks: train one with --method ism or --method chamfer")
    if draw is not None and Path(draw).resolve() == Path(folder).resolve():
        raise ValueError(
            f"masks and drawings would overwrite each other in {folder}; give each its own folder"
        )
    pictures.check_picture_folder(folder, sources)
