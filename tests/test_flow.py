import numpy as np
import pytest
import quickspot as qs
from known_motion import clouds, endpoint_error, objects, whole_frame
from numpy.testing import assert_array_equal
from quickspot.camera.flow import ESTIMATORS

IMAGE = clouds(120, 160)
every_method = pytest.mark.parametrize("method", ESTIMATORS)


@every_method
@pytest.mark.parametrize(
    "motion", [{"shift": (2.5, -1.25)}, {"shift": (-3, 2)}, {"degrees": 2, "zoom": 1.02}]
)
def test_known_motion_is_found(method, motion):
    previous, frame, flow = whole_frame(IMAGE, **motion)
    assert endpoint_error(qs.optical_flow(previous, frame, method), flow) < 0.3


@every_method
def test_flow_lies_on_the_later_frame(method):
    previous, frame, flow = objects(IMAGE, clouds(120, 160, 1), [(6, 0)])
    found = qs.optical_flow(previous, frame, method)
    assert endpoint_error(found, flow) < endpoint_error(found, np.roll(flow, -6, axis=1))


@every_method
@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (300, 3), (13, 17), (64, 2000)])
def test_any_size_will_do(method, shape):
    previous, frame = np.random.default_rng(0).integers(0, 256, (2, *shape, 3), np.uint8)
    flow = qs.optical_flow(previous, frame, method)
    assert (flow.shape, flow.dtype) == ((*shape, 2), np.float32)
    assert np.isfinite(flow).all()


@every_method
def test_a_view_gives_what_its_copy_does(method):
    previous, frame = (image.T[::-1] for image in whole_frame(IMAGE, (1, 2))[:2])
    expected = qs.optical_flow(previous.copy(), frame.copy(), method)
    assert_array_equal(qs.optical_flow(previous, frame, method), expected)


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="one size, not 160x120 and 160x60"):
        qs.optical_flow(IMAGE, IMAGE[:60])
    with pytest.raises(TypeError, match="uint8"):
        qs.optical_flow(IMAGE / 255, IMAGE)
    with pytest.raises(ValueError, match="must be one of dis"):
        qs.optical_flow(IMAGE, IMAGE, "given")
