import contextlib
import json
from pathlib import Path

import numpy as np
import pytest
import quickspot as qs
from hypothesis import given, settings
from quickspot import model_file
from random_inputs import generators
from safetensors import safe_open
from safetensors.numpy import save_file
from toy_data import photos

IMAGE = photos(1, seed=9).images[0].source


@pytest.fixture(scope="module", params=["flag_detector", "flag_selectors"])
def detector(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def saved(detector, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "drapeau é.qs"
    detector.save(path)
    return path


def parts_of(path):
    with safe_open(path, "numpy") as file:
        names = file.keys()
        return json.loads(file.metadata()["quickspot"]), {
            name: file.get_tensor(name).copy() for name in names
        }


def test_a_model_survives_whole(detector, saved, tmp_path):
    loaded = qs.load(saved)
    assert loaded.detect(IMAGE).xyxy.tolist() == detector.detect(IMAGE).xyxy.tolist() != []
    assert (loaded.label, loaded.held_out) == ("flag", detector.held_out)
    loaded.save(tmp_path / "again.qs")
    assert (tmp_path / "again.qs").read_bytes() == saved.read_bytes()


def test_a_failed_save_leaves_the_old_file(flag_detector, tmp_path, monkeypatch):
    (tmp_path / "model.qs").write_text("old")

    def fill_the_disk(path, data):
        path.write_text("half")
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        flag_detector.save(tmp_path / "model.qs")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_missing_model_lists_the_bundled_ones():
    with pytest.raises(FileNotFoundError, match=r"persn.*car-side, person"):
        qs.load("persn")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: b"", "cut off"),
        (lambda data: data[:-100], "cut off"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "checksum"),
        (lambda data: b'<?xml version="1.0"?><opencv_storage/>', "OpenCV cascade"),
        (lambda data: data.replace(b'version\\": 1', b'version\\": 9'), "version 9.*upgrade"),
    ],
)
def test_a_damaged_file_is_named_with_the_cause(saved, tmp_path, spoil, cause):
    (tmp_path / "spoilt.qs").write_bytes(spoil(saved.read_bytes()))
    with pytest.raises(ValueError, match=f"spoilt.qs.*{cause}"):
        qs.load(tmp_path / "spoilt.qs")


def places_in(node):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(value, dict | list):
            yield from places_in(value)


def alter(path, random):
    """The file with one value or tensor changed, and the checksum that such a file should have."""
    header, tensors = parts_of(path)
    if random.random() < 0.7:
        places = list(places_in(header["content"]))
        node, key = places[random.integers(len(places))]
        values = [None, -1, 0, 3, 200, 2**31, 2**70, 1e-30, 1e300, 0.5, "", "luma", [], {}, True, *tensors]
        node[key] = values[random.integers(len(values))]
    else:
        name = random.choice(sorted(tensors))
        tensor = tensors[name]
        extreme = np.iinfo(tensor.dtype) if tensor.dtype.kind in "iu" else np.finfo(tensor.dtype)
        tensor.flat[random.integers(0, max(1, tensor.size), min(3, tensor.size))] = random.choice(
            [extreme.min, extreme.max]
        )
        tensors[name] = [tensor, tensor[:-1], tensor.ravel(), tensor[:0]][random.integers(4)]
    header["sha256"] = model_file._digest(header["content"], tensors)
    save_file(tensors, path.with_name("altered.qs"), {"quickspot": json.dumps(header)})
    return path.with_name("altered.qs")


@settings(max_examples=300)
@given(random=generators)
def test_an_altered_file_is_refused_or_runs_soundly(saved, random):
    with contextlib.suppress(ValueError):
        found = qs.load(alter(saved, random)).detect(IMAGE, min_confidence=0)
        assert np.isfinite(found.xyxy).all()
        assert np.isfinite(found.score).all()
