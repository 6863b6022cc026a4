"""The tracker with a Kalman filter's matrices written out, and crossings read from whole paths."""

from types import SimpleNamespace

import numpy as np

JITTER, SWERVE, FIRST_SPEED = 0.1, 0.6, 4.0


def paths(frames, step, sure):
    """For each object, a row of seconds, feet, size and unfiltered feet a box; and when it became one."""
    tracks, ended = [], []
    move = np.array([[1, step], [0, 1]])
    noise = SWERVE**2 * np.array([[step**3 / 3, step**2 / 2], [step**2 / 2, step]])
    for number, (boxes, confidences) in enumerate(frames):
        now, boxes, pairs = number * step, boxes.astype(float), []
        centres, sizes = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]
        for index, track in enumerate(tracks):
            track.state, track.covariance = move @ track.state, move @ track.covariance @ move.T + noise
            spread = track.covariance[0, 0] + JITTER**2
            growth = 2 * (sizes[:, 1] - track.size[1]) / (sizes[:, 1] + track.size[1]) / 0.15
            surprises = ((centres - track.state[0]) ** 2).sum(1) / track.size.prod() / spread + growth**2
            for box, surprise in enumerate(surprises):
                if surprise < (14 if confidences[box] >= sure else 4 if len(track.hits) >= 3 else 0):
                    pairs.append((confidences[box] < sure, surprise + 2 * np.log(spread), index, box))
        taken = {}
        for is_doubtful, _, index, box in sorted(pairs):
            if index not in taken and box not in taken.values():
                track, taken[index] = tracks[index], box
                gain = track.covariance[:, 0] / (track.covariance[0, 0] + JITTER**2)
                track.state = track.state + np.outer(gain, centres[box] - track.state[0])
                track.covariance = track.covariance - np.outer(gain, track.covariance[0])
                track.size = track.size + max(gain[0], 0.3) * (sizes[box] - track.size)
                _note(track, now, boxes[box], not is_doubtful)
        for track in list(tracks):
            earned = 2 * (track.hits[-1] - track.hits[0]) if len(track.hits) >= 3 else 0
            if now - track.hits[-1] > np.clip(earned, 0.3, 2):
                tracks = [other for other in tracks if other is not track]
                ended.append(track)
        for box in np.flatnonzero(confidences >= sure):
            if box not in taken.values():
                state, covariance = np.array([centres[box], [0, 0]]), np.diag([JITTER**2, FIRST_SPEED**2])
                tracks.append(
                    SimpleNamespace(state=state, covariance=covariance, size=sizes[box], hits=[], path=[])
                )
                _note(tracks[-1], now, boxes[box], True)
    return [(np.array(track.path), track.hits[2]) for track in ended + tracks if len(track.hits) >= 3]


def _note(track, now, box, is_sure):
    track.path.append([now, *(track.state[0] + [0, track.size[1] / 2]), *track.size, box[::2].mean(), box[3]])
    track.hits += [now] * is_sure


def crossings(path, confirmed, line):
    start, direction = np.array(line[:2]), np.subtract(line[2:], line[:2])
    length = np.linalg.norm(direction)
    normal = np.array([direction[1], -direction[0]]) / length
    across, along = (path[:, 1:3] - start) @ normal, (path[:, 1:3] - start) @ direction / length
    detected, sides = (path[:, 5:] - start) @ normal * np.sign(across), across > 0
    distance = np.minimum(abs(across), detected) / np.linalg.norm(path[:, 3:5] * normal, axis=1)
    aside = np.flatnonzero(distance > 0.06)
    if not len(aside):
        return

    def arrival(row, side):
        last = np.flatnonzero(np.diff(sides[: row + 1]))[-1]
        share = across[last] / (across[last] - across[last + 1])
        if 0 <= np.interp(share, [0, 1], along[last : last + 2]) <= length:
            yield bool(side), np.interp(share, [0, 1], path[last : last + 2, 0])

    counted, settled = sides[aside[0]], 0
    clear = np.flatnonzero((distance > 0.6) & (path[:, 0] >= confirmed))
    for row, side in [*zip(clear, sides[clear], strict=True), (len(path) - 1, sides[aside[-1]])]:
        visits = [at for at in range(settled, row + 1) if distance[at] > 0.3 and sides[at] != counted]
        if side == counted and visits:
            yield from arrival(visits[-1], not side)
        if side != counted or visits:
            yield from arrival(row, side)
        counted, settled = side, row + 1
