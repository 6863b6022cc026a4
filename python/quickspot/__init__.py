"""Train an object detector in seconds and run it at hundreds of frames a second on one CPU core.

    found = quickspot.load("person").detect(image)  # uint8, grey or BGR; or a PIL image
    detector = quickspot.train(quickspot.read_dataset("labels.json"))
    detector = quickspot.adapt(detector, "camera.mp4")

`features` and `keypoints` have the descriptors as functions. docs/reference/api.md lists every name.
"""

import lazy_loader

from .base.runtime import apply_environment

apply_environment()

# __init__.pyi lists the public names. Each one's module is imported on first use, so starting is quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
