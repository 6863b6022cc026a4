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


def quality(rule, found, truth):
    shared, size = intersection(found, truth), truth[2:] - truth[:2]
    offset = np.hypot(*(found[:2] + found[2:] - truth[:2] - truth[2:]) / 2 / size)
    if rule == "iou":
        return shared / (area(found) + area(truth) - shared) - 0.5
    if rule == "uiuc":
        return 1 - 16 * offset**2 - 16 * ((found[2] - found[0]) / size[0] - 1) ** 2
    return 0.25 - offset if shared > max(area(found), area(truth)) / 2 and offset < 0.25 else -1


def match_images(found, scores, truth, ignore, rule):
    """Each set of boxes comes with their images."""
    order = np.argsort(-scores, kind="stable")
    objects, regions = (list(zip(*labels, strict=True)) for labels in (truth, ignore))
    qualities = [
        [quality(rule, found[0][row], box) if image == found[1][row] else -1 for box, image in objects]
        for row in order
    ]
    claims = np.empty(len(order), int)
    for row, claim in zip(order, match_greedily(qualities), strict=True):
        box, own = found[0][row], found[1][row]
        is_covered = any(
            image == own and intersection(box, region) >= area(box) / 2 for region, image in regions
        )
        claims[row] = -2 if claim < 0 and (own < 0 or is_covered) else claim
    return claims
