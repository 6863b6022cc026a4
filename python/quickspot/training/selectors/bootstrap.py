"""Online boosting on a scene's false alarms alone, as in Possegger's thesis (2011).

A tally of negatives measures only how often a weak classifier says no. False alarms look like objects, so a
few dozen of them would switch most selectors to weak classifiers that reject the objects too. An update is
therefore kept only if the scene's objects then rank better against its false alarms.
"""

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ...model.classifiers import SelectorClassifier
from .online import Votes, learnt, votes_on
from .samples import Crops

# This many of the highest-scoring false alarms are tried in a round, and are ranked against the objects.
HARDEST = 100


class Bootstrap:
    """Remembers the false alarms of every round, so that an update cannot bring back earlier ones."""

    def __init__(self, classifier: SelectorClassifier, objects: Crops) -> None:
        self._objects = votes_on(classifier, objects)
        self._false_alarms = self._objects[:, :0]

    def update(
        self, classifier: SelectorClassifier, false_alarms: Crops, random: np.random.Generator
    ) -> SelectorClassifier:
        if not len(false_alarms):
            return classifier
        votes = votes_on(classifier, false_alarms)
        self._false_alarms = np.hstack([self._false_alarms, votes])
        best = self._separation(classifier)
        for index in random.permutation(np.argsort(-_sums(classifier, votes), kind="stable")[:HARDEST]):
            candidate = learnt(classifier, ~votes[:, [index]])
            if (separation := self._separation(candidate)) > best:
                classifier, best = candidate, separation
        return classifier

    def _separation(self, classifier: SelectorClassifier) -> int:
        """The pairs of an object and one of the hardest false alarms in which the object scores higher."""
        hardest = np.sort(_sums(classifier, self._false_alarms))[-HARDEST:]
        return int(np.searchsorted(hardest, _sums(classifier, self._objects)).sum())


def _sums(classifier: SelectorClassifier, votes: Votes) -> NDArray[np.float32]:
    """Each sample's weight of votes for an object. Weights are whole 256ths, so the sums are exact."""
    indices, weights = _core.Tallies(classifier.tallies).choices()
    chosen = np.arange(len(indices)) * classifier.tallies.shape[1] + indices
    return np.asarray(np.einsum("s,sn->n", np.array(weights, np.float32), votes[chosen].astype(np.float32)))
