"""The tracker with its Kalman filters' matrices written out, for one class and no pauses."""

from dataclasses import dataclass

import numpy as np


@dataclass(eq=False)
class Track:
    key: int
    states: np.ndarray  # position and velocity, for each axis
    covariances: np.ndarray
    size: np.ndarray
    height_variance: float
    born: float
    last_seen: float
    last_sure: float
    hits: int = 0
    id: int = 0

    def predict(self, step):
        speeds = self.states[:, 1] ** 2 / self.size.prod()
        self.height_variance += step * 0.1**2 * (1 + speeds.sum() + self.covariances[:, 1, 1].sum())
        move = np.array([[1, step], [0, 1]])
        noise = np.array([[step**3 / 3, step**2 / 2], [step**2 / 2, step]])
        self.states = self.states @ move.T
        self.covariances = move @ self.covariances @ move.T + np.multiply.outer(
            0.2**2 + 0.35**2 * speeds + (0.15 * speeds) ** 2, noise
        )

    def distance_and_log_det(self, centre, size, variance):
        errors = [*(centre - self.states[:, 0]) / np.sqrt(self.size.prod()), np.log(size[1] / self.size[1])]
        spread = np.diag([*self.covariances[:, 0, 0] + variance, self.height_variance + 1.3**2 * variance])
        return errors @ np.linalg.inv(spread) @ errors, np.log(np.linalg.det(spread))

    def update(self, centre, size, variance):
        for axis, covariance in enumerate(self.covariances):
            gain = covariance[:, 0] / (covariance[0, 0] + variance)
            self.states[axis] += gain * (centre[axis] - self.states[axis, 0])
            covariance -= np.outer(gain, covariance[0])
        gain = self.height_variance / (self.height_variance + 1.3**2 * variance)
        self.size, self.height_variance = (
            self.size + gain * (size - self.size),
            self.height_variance * (1 - gain),
        )

    def is_lost(self, now):
        wait = np.clip(2 * (self.last_seen - self.born) if self.id else 0, 0.25, 2)
        return (
            now - self.last_seen > wait
            or now - self.last_sure > 3
            or self.covariances[:, 0, 0].max() > 1.1**2
        )


def ids(frames, high):
    """For each (seconds, boxes, confidences), each box's track id, or 0."""
    tracks, started, confirmed, before = [], 0, 0, None
    for now, boxes, confidences in frames:
        boxes, confidences = boxes.astype(float), confidences.astype(float)
        centres, sizes = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]
        variances, areas = (0.1 - 0.04 * confidences) ** 2, sizes.prod(1)
        sides = np.minimum(boxes[:, None, 2:], boxes[:, 2:]) - np.maximum(boxes[:, None, :2], boxes[:, :2])
        shared = sides.clip(0).prod(2)
        usable = []
        for box in np.argsort(-confidences, kind="stable"):
            if (shared[box, usable] / (areas[box] + areas[usable] - shared[box, usable]) <= 0.75).all():
                usable.append(box)

        pairs = []
        for track in tracks:
            track.predict(now - before)
            for box in usable:
                distance, log_det = track.distance_and_log_det(centres[box], sizes[box], variances[box])
                if distance < (30 if confidences[box] >= high and track.last_seen == before else 12):
                    pairs.append(
                        (distance + log_det + 3 * (1 - confidences[box]) + 3 * (not track.id), box, track)
                    )
        owners = {}
        for _, box, track in sorted(pairs, key=lambda pair: pair[0]):
            if box not in owners and track not in owners.values():
                owners[box], track.last_seen = track, now
                track.last_sure = now if confidences[box] >= high else track.last_sure
                track.update(centres[box], sizes[box], variances[box])
        for box in (box for box in usable if box not in owners):
            started += 1
            states = np.column_stack([centres[box], [0, 0]])
            covariances = np.array([np.diag([variances[box], (1 + 4 * confidences[box]) ** 2])] * 2)
            owners[box] = Track(
                started, states, covariances, sizes[box], 1.3**2 * variances[box], now, now, now
            )
            tracks.append(owners[box])

        for box, track in sorted(owners.items()):
            seniors = [other for other in owners if owners[other].id or confidences[other] > confidences[box]]
            is_nested = (shared[box, seniors] > 0.8 * np.minimum(areas[box], areas[seniors])).any()
            if not track.id and confidences[box] >= high and not is_nested:
                track.hits += 1
                if track.hits == 3:
                    track.id = confirmed = confirmed + 1
        yield [owners[box].id if box in owners else 0 for box in range(len(boxes))]
        tracks, before = [track for track in tracks if not track.is_lost(now)], now
