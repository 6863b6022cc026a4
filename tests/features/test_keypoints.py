import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from quickspot import keypoints as kp
from reference import keypoints as reference
from toy_shapes import texture

seeds = st.integers(0, 2**32 - 1)
INVARIANT = [kp.dog, kp.harris_laplace, kp.hessian_laplace]


@pytest.mark.parametrize("detector", kp.DETECTORS)
@settings(max_examples=12)
@given(seeds, st.integers(1, 90), st.integers(1, 90), st.sampled_from([0, 0.25, 1]))
def test_points_are_those_of_the_reference(detector, seed, width, height, tolerance):
    image = texture(seed, width, height)
    found = kp.ScaleSpace(image).find(detector, threshold=3, scales=(1, np.inf), tolerance=tolerance)
    expected = reference.find(image, detector, 3, tolerance)
    expected = expected[np.argsort(-expected[:, 3])]
    np.testing.assert_allclose(found.response, expected[:, 3], rtol=2e-3)
    assert (np.abs(found.xy - expected[:, :2]) <= expected[:, 2:3] / 2 + 1e-3).all()


@pytest.mark.parametrize("descriptor", kp.DESCRIPTORS)
@settings(max_examples=15)
@given(seeds)
def test_descriptors_are_those_of_the_reference(descriptor, seed):
    random = np.random.default_rng(seed)
    image, radius = texture(seed, 150, 140), random.uniform(6, 55)
    x, y = random.uniform(66, 74, 2)
    point = kp.Keypoints(np.array([[x, y]]), np.array([radius]), np.ones(1))
    values = kp.ScaleSpace(image).describe(point, descriptor, reach=1)[0]
    np.testing.assert_allclose(values, reference.describe(image, x, y, radius, descriptor), atol=2e-3)


def repeated(first, second, zoom, shift):
    """The share of the strong inner points of `first` that `second` has too."""
    first = first[(np.abs(first.xy - 120) < 80).all(axis=1) & (zoom * first.scale > 1.9)][:60]
    apart = np.linalg.norm((zoom * first.xy + shift)[:, None] - second.xy, axis=2) / second.scale
    return (
        ((apart < 0.7) & (np.abs(np.log2(zoom * first.scale[:, None] / second.scale)) < 0.3))
        .any(axis=1)
        .mean()
    )


@pytest.mark.parametrize("detect", [kp.harris, *INVARIANT])
def test_points_repeat_under_a_shift(detect):
    image = texture(1, 250, 250, grain=9)
    assert repeated(detect(image), detect(image[3:, 5:]), 1, (-5, -3)) > 0.8


@pytest.mark.parametrize("detect", INVARIANT)
@pytest.mark.parametrize("zoom", [0.7, 1.5, 2])
def test_points_repeat_under_a_change_of_scale(detect, zoom):
    image = texture(2, 240, 240, grain=10)
    zoomed = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    assert repeated(detect(image), detect(zoomed), zoom, 0) > 0.65


@pytest.mark.parametrize("detect", [kp.dog, kp.hessian_laplace])
@pytest.mark.parametrize("sigma", [2.6, 4.5, 7.5])
def test_a_blob_is_found_at_its_place_and_scale(detect, sigma):
    y, x = np.indices((100, 110)) + 0.5
    blob = 200 * np.exp(-((x - 52.3) ** 2 + (y - 47.8) ** 2) / (2 * sigma**2))
    best = detect(blob.round().astype(np.uint8))[0]
    np.testing.assert_allclose(best.xy[0], [52.3, 47.8], atol=0.1 * sigma)
    assert best.scale[0] == pytest.approx(sigma, rel=0.12)


def everything(image):
    space = kp.ScaleSpace(image)
    points = [space.find(detector) for detector in kp.DETECTORS]
    values = [space.describe(points[-1], descriptor) for descriptor in kp.DESCRIPTORS]
    return b"".join(part.tobytes() for part in (*values, *(each.xy for each in points)))


@pytest.fixture(scope="module")
def usual():
    return everything(texture(3, 171, 150))


def test_every_simd_level_thread_count_and_memory_order_gives_the_same_bits(usual, every_simd_level, threads):
    threads(3)
    assert everything(np.asfortranarray(texture(3, 171, 150))) == usual


def test_a_flat_image_has_no_points_and_blank_descriptors():
    space = kp.ScaleSpace(np.full((40, 50, 3), 77, np.uint8))
    assert [space.find(detector).xy.shape for detector in kp.DETECTORS] == [(0, 2)] * 4
    points = kp.Keypoints(np.array([[20, 20], [-500, 1e6]]), np.array([2, 1e4]), np.ones(2))
    assert not any(space.describe(points, descriptor).any() for descriptor in kp.DESCRIPTORS)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda space: space.find("sift"), "detector must be one of harris, dog"),
        (lambda space: space.find(threshold=np.nan), "threshold"),
        (lambda space: space.find(scales=(3, 2)), "ascend"),
        (lambda space: space.describe(space.find(), "hog"), "descriptor must be one of shape-context"),
        (lambda space: space.describe(space.find(), reach=-1), "reach must be above 0"),
        (lambda space: kp.chamfer_distances(*space.describe(space.find()[:2])), "rows of one length"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(kp.ScaleSpace(texture(0, 60, 60)))


def test_positions_alone_cannot_be_described():
    space = kp.ScaleSpace(texture(0, 60, 60))
    with pytest.raises(TypeError, match="must be Keypoints"):
        space.describe(space.find().xy)


@pytest.mark.parametrize("scale", [1.0, 1.5, 2.0, 2.6, 3.2, 7.0])
def test_harris_alone_finds_what_the_scale_space_does(scale):
    image = np.random.default_rng(0).integers(0, 256, (15, 12), np.uint8).repeat(10, 0).repeat(10, 1)
    expected = kp.ScaleSpace(image).find("harris", scales=(scale, scale))
    assert len(expected) or scale == 1
    np.testing.assert_array_equal(kp.harris(image, scale=scale).xy, expected.xy)
