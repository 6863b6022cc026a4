"""Finishing the tracks that a live camera's killed run left open in the store.

They were saved before they could be joined. As they are, an object seen as two boxes would count twice, and
one that was hidden on a line not at all.
"""

import numpy as np

from .doubles import without_doubles
from .joining import joined
from .store import RecordingInfo, Store
from .thinning import compact
from .tracker import FAMILY_OF
from .tracklet import Tracklet, as_tracks
from .tracks import MOTION, Tracks

# The store keeps only a path's corners. Joining needs boxes about so many seconds apart, up to so many.
BOX_SECONDS, MAX_BOXES = 0.1, 1000


def finish_interrupted(store: Store, info: RecordingInfo) -> None:
    """Joins the recording's open tracks and ends them, as stopping would have."""
    tracks = store.unfinished(info.name)
    is_motion = tracks.class_id == MOTION
    pieces = [_as_tracklet(tracks, index, info.classes) for index in np.flatnonzero(~is_motion).tolist()]
    whole = without_doubles(joined(pieces, np.inf, info.size), np.inf) if pieces else []
    if len(whole) < len(pieces):
        finished = Tracks.concatenate([compact(as_tracks(whole, info.size)), tracks[is_motion]])
        store.put_tracks(info, finished, Tracks.empty())
    else:
        store.end_open_tracks(info.name)


def _as_tracklet(tracks: Tracks, index: int, classes: tuple[str, ...]) -> Tracklet:
    corners = slice(*tracks.starts[index : index + 2])
    first, last, class_id = tracks.first[index], tracks.last[index], tracks.class_id[index]
    steps = np.arange(first, last, max(BOX_SECONDS, (last - first) / MAX_BOXES))
    seconds = np.union1d(tracks.seconds[corners], steps)
    tracklet = Tracklet(int(tracks.ids[index]), FAMILY_OF.get(classes[class_id].lower(), 0), has_ended=True)
    for now, box in zip(seconds, tracks.boxes_at(np.full(len(seconds), index), seconds), strict=True):
        tracklet.add((now, *box, tracks.confidence[corners.start], class_id), is_sure=True)
    return tracklet
