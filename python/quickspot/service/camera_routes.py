"""The routes for one camera: its geometry, its pictures, and what the page shows of its counts."""

import base64
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, HTTPException, Query, Response

from ..base.opencv import cv2
from .geometry import Geometry
from .parameters import Camera, Since, TheService, Until
from .status import camera_of
from .stream_worker import StreamWorker
from .summary import paths_of, summary_of

MAX_LIVE_WIDTH, LIVE_QUALITY = 960, 75

router = APIRouter(prefix="/api", tags=["cameras"])


@router.get("/camera")
def camera(service: TheService, name: Camera) -> dict[str, Any]:
    """Its frame's size, its classes, the time that is stored, and its geometry with a version."""
    with service.reader() as store:
        return camera_of(service, store, name)


@router.put("/geometry")
def save_geometry(
    service: TheService,
    name: Camera,
    geometry: Geometry,
    version: Annotated[str | None, Query(description="Refuse, with 409, if it has changed since")] = None,
) -> dict[str, Any]:
    """Replaces the camera's lines, zones and ground points in the site file, and returns the camera."""
    with service.reader() as store:
        service.excerpt(store, name, draft=geometry)  # checks it against the frame
        service.layouts.save(name, geometry, version)
        return camera_of(service, store, name)


@router.post("/summary")
def summary(
    service: TheService, name: Camera, since: Since = None, until: Until = None, draft: Geometry | None = None
) -> dict[str, Any]:
    """Totals, bars over time, gaps and turns, for the page. A geometry in the body is tried, not saved."""
    with service.reader() as store:
        excerpt = service.excerpt(store, name, since, until, draft)
        return summary_of(excerpt, service.history) if excerpt else {}


@router.get("/paths")
def paths(
    service: TheService, name: Camera, since: Since = None, until: Until = None
) -> list[dict[str, Any]]:
    """Where the feet of the last tracks of that time went, in pixels."""
    with service.reader() as store:
        excerpt = service.excerpt(store, name, since, until, Geometry())
        return paths_of(excerpt) if excerpt else []


@router.get("/scene.jpg", response_class=Response)
def scene(service: TheService, name: Camera) -> Response:
    """The scene with nobody in it."""
    with service.reader() as store:
        if not (jpeg := store.recording(name) and store.scene(name)):
            raise HTTPException(404, "there is no picture of the scene yet")
    return Response(jpeg, media_type="image/jpeg")


@router.get("/live")
def live(service: TheService, name: Camera) -> dict[str, Any]:
    """A stream's last frame as a data URL, and its tracked objects. The frame is never stored."""
    worker = service.workers.get(name)
    if not (latest := isinstance(worker, StreamWorker) and worker.watched()):
        raise HTTPException(404, "the camera has no live picture now")
    frame, tracked = latest
    scale = min(1, MAX_LIVE_WIDTH / frame.size[0])
    image = cv2.resize(frame.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, LIVE_QUALITY])[1]
    ids = np.zeros(len(tracked), int) if tracked.tracker_id is None else tracked.tracker_id
    objects = zip(ids.tolist(), tracked.class_id.tolist(), tracked.xyxy.round().tolist(), strict=True)
    return {
        "picture": f"data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}",
        "objects": [{"track": track, "class_id": class_id, "box": box} for track, class_id, box in objects],
    }
