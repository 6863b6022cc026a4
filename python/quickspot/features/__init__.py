"""Integral images, and Haar, LBP, covariance, HOG and motion descriptors.
docs/methods/features.md defines them.

An image is uint8, grey (H, W) or BGR (H, W, 3). A region is (x1, y1, x2, y2) in pixel-edge coordinates,
rounded to whole pixels. `regions` is one region, an (N, 4) batch, or None for the whole image; a batch
adds a first axis of length N to the result. Filters see the image beyond a region, and mirror it at its
own border.
"""

from . import keypoints as keypoints
from .covariances import covariance
from .orientations import BlockNorm as BlockNorm
from .orientations import hog, hog_of_field, imh, mbh
from .patterns import LbpMapping as LbpMapping
from .patterns import lbp, lbp_histogram
from .sums import HaarKind as HaarKind
from .sums import Integrals, haar, integral, integrals, region_sums

__all__ = [
    "Integrals",
    "covariance",
    "haar",
    "hog",
    "hog_of_field",
    "imh",
    "integral",
    "integrals",
    "lbp",
    "lbp_histogram",
    "mbh",
    "region_sums",
]
