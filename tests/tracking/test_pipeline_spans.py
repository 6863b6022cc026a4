"""The spans that a pipeline leaves in its store."""

from made_tracks import CLASSES, SIZE, observed
from quickspot.jobs.observation import ClipEnd
from quickspot.model.camera import Camera, Traffic
from quickspot.tracking.pipeline import Pipeline
from quickspot.tracking.store import RecordingInfo, Store


def test_a_doubt_ends_with_its_clip_and_so_makes_no_gap():
    poor = Camera(*SIZE, traffic=Traffic(0, 0, 30, 10, explained=0.5))
    with Store() as store:
        pipeline = Pipeline(store, RecordingInfo("road", CLASSES, None, "UTC"), camera=poor)
        for seconds in (0, 0.1, 0.2):
            pipeline.step(observed(seconds))
        pipeline.end_clip(ClipEnd("road", 0, 0.23, 0.23, 0, False))
        pipeline.finish()
        pipeline.save()
        assert sorted(store.spans("road")) == [(0, 0.23, "seen"), (0, 0.23, "unexplained")]
