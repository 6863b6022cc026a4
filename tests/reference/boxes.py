"""Overlap, matching and suppression, pair by pair."""

import numpy as np


def area(box):
    return (box[2] - box[0]) * (box[3] - box[1])


def intersection(a, b):
    return np.prod((np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2])).clip(0))


def match_greedily(quality):
    taken = []
    for row in quality:
        free = [column for column, value in enumerate(row) if value >= 0 and column not in taken]
        taken.append(max(free, key=row.__getitem__, default=-1))
    return taken


def suppress(boxes, scores, max_iou, max_cover, vote_span):
    waiting, kept = list(np.argsort(-scores, kind="stable")), []
    while waiting:
        best = waiting.pop(0)
        weights = {best: 1}
        for other in list(waiting):
            shared = intersection(boxes[best], boxes[other])
            union = area(boxes[best]) + area(boxes[other]) - shared
            if shared > max_iou * union or shared > max_cover * min(area(boxes[best]), area(boxes[other])):
                waiting.remove(other)
                if vote_span and shared > 0.4 * union:
                    weights[other] = max(0, 1 - (scores[best] - scores[other]) / vote_span)
        kept.append([*np.average(boxes[list(weights)], 0, list(weights.values())), scores[best]])
    return np.reshape(kept, (-1, 5))
