"""Looking inside a model."""

import os
from dataclasses import asdict, dataclass
from typing import Any

from ..data.dataset import Dataset
from ..data.paths import PathLike
from ..detector import Detector
from ..images import AnyImage, grey_or_bgr
from ..model import BoostedModel
from .extra import check_page


@dataclass(frozen=True, repr=False)
class Inspection:
    """`families` counts a boosted model's features by family: after training, and after any adapting."""

    facts: dict[str, str]
    families: dict[str, dict[str, int]]
    settings: dict[str, str]
    notes: tuple[str, ...]

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def rows(self) -> list[tuple[str, str]]:
        rows = list(self.facts.items())
        for name, counts in self.families.items():
            total = sum(counts.values())
            rows.append(
                (name, ", ".join(f"{family} {count / total:.0%}" for family, count in counts.items()))
            )
        if self.settings:
            rows.append(("trained with", " ".join(f"{key}={value}" for key, value in self.settings.items())))
        return rows + [("note", note) for note in self.notes]

    def __repr__(self) -> str:
        from textwrap import fill

        width = max(len(name) for name, _ in self.rows()) + 2
        # A model file from elsewhere may hold control codes.
        rows = ((name, "".join(c if c.isprintable() else "?" for c in text)) for name, text in self.rows())
        return "\n".join(
            fill(
                text,
                110,
                initial_indent=name.ljust(width),
                subsequent_indent=" " * width,
                break_on_hyphens=False,
            )
            for name, text in rows
        )


def inspect(
    detector: Detector,
    *,
    report: PathLike | None = None,
    image: "AnyImage | None" = None,
    dataset: Dataset | None = None,
) -> Inspection:
    """What a detector is and how it was trained. `report` is an HTML page to write, with pictures of that.

    The page shows the detector at work on `image`, or else on the first image of `dataset` that has objects.
    The mean of the objects in `dataset` replaces that of the training objects, behind the chosen features.
    """
    from .chosen import family_counts
    from .facts import facts_of

    if not isinstance(detector, Detector):
        hint = "; open it with load" * isinstance(detector, str | os.PathLike)
        raise TypeError(f"inspect needs a Detector, not {type(detector).__name__}{hint}")
    if report is None and not (image is None and dataset is None):
        raise ValueError("images are only for the report's pictures: add --report FILE.html")
    record, model = detector.record, detector.record.model
    inspection = Inspection(
        dict(facts_of(detector)),
        family_counts(model) if isinstance(model, BoostedModel) else {},
        {key: value for key, _, value in (setting.partition("=") for setting in record.settings)},
        record.notes,
    )
    if report is not None:
        from .inspection import write_inspection

        check_page(report, dataset.files if dataset else ())
        write_inspection(inspection, detector, report, None if image is None else grey_or_bgr(image), dataset)
    return inspection
