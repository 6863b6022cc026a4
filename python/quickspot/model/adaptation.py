"""What adapting to a fixed camera adds to a boosted model. It is an overlay: the base stays as trained."""

from dataclasses import dataclass, replace

import numpy as np

from .boosted import BoostedModel, ScaleBranch, Stage, Suppression
from .camera import Camera
from .classifiers import NO_THRESHOLD

# In a stream the pyramid's levels take turns, so an object must respond on several in an octave.
MIN_STREAM_LEVELS = 4


@dataclass(frozen=True)
class OcclusionTuning:
    """Makes trees that were trained on photos keep the partly occluded members of a group.

    A stream also looks where it predicts each object, so boxes start near their objects, and a full step of
    box regression would pull an occluded one's box onto its neighbour. The steps of the proposal stage and
    the first rescoring stage are therefore scaled. The rejection stage goes, and the rescoring stages'
    rejection thresholds fall by `threshold_slack`, in half log-odds, since earlier frames can make up for a
    poor view. The final NMS allows at least `max_iou` and `max_cover`, and keeps `vote_share` of its span.
    """

    proposal_step: float
    rescoring_step: float
    threshold_slack: float
    proposal_nms: Suppression
    max_iou: float
    max_cover: float
    vote_share: float

    def apply(self, model: BoostedModel) -> BoostedModel:
        nms = model.suppression
        limits = max(nms.max_iou, self.max_iou), max(nms.max_cover, self.max_cover)
        nms = Suppression(*limits, self.vote_share * nms.vote_span)
        return replace(model, branches=tuple(map(self._tuned, model.branches)), suppression=nms)

    def _tuned(self, branch: ScaleBranch) -> ScaleBranch:
        proposal, first, *later = (stage for stage in branch.stages if stage.role != "rejection")
        stages = [replace(proposal.with_step(self.proposal_step), nms=self.proposal_nms)]
        for stage in (first.with_step(self.rescoring_step), *later):
            lowered = stage.trees.forest.rejection_thresholds - self.threshold_slack / first.gain
            stages.append(replace(stage, classifier=stage.trees.with_thresholds(lowered.clip(NO_THRESHOLD))))
        levels = max(branch.levels_per_octave, MIN_STREAM_LEVELS)
        # A camera fixes the sizes of objects, so a size bias says nothing more.
        return replace(
            branch, stages=tuple(stages), levels_per_octave=levels, pruning_margin=None, size_bias=0.0
        )


@dataclass(frozen=True)
class EarlyExit:
    """Spends less time on weak boxes, which a stream can afford because it follows what it has found.

    The proposal stage's rejection thresholds rise until a window needs `min_proposal_score`, in half
    log-odds (None leaves them). The last stage is skipped where the log-odds are beyond ±`gate`.
    """

    min_proposal_score: float | None
    gate: float

    def apply(self, model: BoostedModel) -> BoostedModel:
        return replace(model, branches=tuple(map(self._tuned, model.branches)))

    def _tuned(self, branch: ScaleBranch) -> ScaleBranch:
        proposal, *later = branch.stages
        if self.min_proposal_score is not None:
            thresholds = proposal.trees.forest.rejection_thresholds
            rise = max(0, self.min_proposal_score / proposal.gain - thresholds[-1])
            raised = thresholds + rise * np.linspace(0, 1, len(thresholds)) ** 0.5
            proposal = replace(proposal, classifier=proposal.trees.with_thresholds(raised))
        return replace(branch, stages=(proposal, *later)).with_last_stage_gated(-self.gate, self.gate)


@dataclass(frozen=True, eq=False)
class Adaptation:
    """The parts apply in the order listed. `retrained` was learnt on the camera's frames, and runs in place
    of the base. `correction` is a last stage for the first group. `scans` were learnt on the camera's frames
    too, and run beside those branches, each as a further shape of its group."""

    camera: Camera
    retrained: BoostedModel | None = None
    occlusion: OcclusionTuning | None = None
    early_exit: EarlyExit | None = None
    correction: Stage | None = None
    scans: tuple[ScaleBranch, ...] = ()

    def resized(self, size: tuple[int, int]) -> "Adaptation":
        """For the same camera's frames at another (width, height)."""
        scale = size[1] / self.camera.height
        scans = BoostedModel(self.scans, Suppression(1.0)).with_scaled_heights(scale).branches
        retrained = self.retrained and replace(self.retrained.with_scaled_heights(scale), camera=None)
        return replace(self, camera=self.camera.resized(size), retrained=retrained, scans=scans)

    def apply(self, base: BoostedModel) -> BoostedModel:
        model = self.retrained or base.for_frames_of((self.camera.width, self.camera.height))
        for tuning in (self.occlusion, self.early_exit):
            model = tuning.apply(model) if tuning else model
        last = (self.correction,) if self.correction else ()
        corrected = [each if each.group else each.followed_by(*last) for each in model.branches]
        branches = sorted((*corrected, *self.scans), key=lambda branch: (branch.group, branch.shape))
        return replace(model, branches=tuple(branches), camera=self.camera)
