"""Plots of curves and figures. Each draws on the matplotlib axes that it is given, or on new ones, and
returns them."""

from collections.abc import Mapping, Sequence
from itertools import cycle, product
from typing import TYPE_CHECKING, Any

import numpy as np

from ..evaluation.curve import Curve
from .extra import require_libraries

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["miss_rate", "recall_precision", "shares", "thresholds"]

Curves = Curve | Mapping[str, Curve]


def recall_precision(curves: Curves, axes: "Axes | None" = None) -> "Axes":
    """Recall over 1 - precision, for a curve or for curves by name. The top left is best."""
    axes = axes_or_new(axes)
    for curve, style in _styled(curves):
        points = curve.corners
        axes.plot(1 - curve.precision[points], curve.recall[points], **style)
    axes.plot([0, 1], [1, 0], color="0.8", linewidth=0.8, zorder=0)  # equal error
    axes.set(xlim=(-0.01, 1), ylim=(0, 1.01), xlabel="1 - precision", ylabel="recall")
    return _with_legend(axes, curves)


def miss_rate(curves: Curves, axes: "Axes | None" = None) -> "Axes":
    """The miss rate over false alarms an image. The bottom left is best."""
    axes, (low, high) = axes_or_new(axes), (1e-3, 10)
    for curve, style in _styled(curves):
        points = curve.corners
        rates = np.maximum.accumulate(np.r_[low, curve.false_alarms[points] / curve.images, high])
        axes.step(rates, 1 - np.r_[0, curve.recall[points], curve.max_recall], where="post", **style)
    axes.set(
        xscale="log", xlim=(low, high), ylim=(0, 1.01), xlabel="false alarms an image", ylabel="miss rate"
    )
    return _with_legend(axes, curves)


def thresholds(curve: Curve, axes: "Axes | None" = None) -> "Axes":
    """Precision, recall and F over the threshold, with a line at the best F."""
    axes = axes_or_new(axes)
    for name, values in (("precision", curve.precision), ("recall", curve.recall), ("F", curve.f)):
        axes.step(curve.thresholds, values, where="post", label=name)
    if len(curve.thresholds):
        axes.axvline(curve.best_threshold, color="0.5", linestyle=":")
    axes.set(ylim=(0, 1.01), xlabel="threshold")
    axes.legend(fontsize="small")
    return axes


def bars(values: Mapping[str, float], axes: "Axes | None" = None, *, unit: str = "") -> "Axes":
    """A bar for each name, from the top down."""
    axes = axes_or_new(axes)
    axes.bar_label(
        axes.barh(range(len(values)), list(values.values())), fmt="%.0f", fontsize="small", padding=2
    )
    axes.set_yticks(range(len(values)), list(values), fontsize="small", parse_math=False)
    axes.set(xlabel=unit, ylim=(len(values) - 0.4, -0.6))
    axes.margins(x=0.12)
    return axes


def shares(counts: Mapping[str, Mapping[str, int]], axes: "Axes | None" = None) -> "Axes":
    """A bar for each of `counts`, divided among the families that it counts."""
    axes, starts = axes_or_new(axes), np.zeros(len(counts))
    for family in dict.fromkeys(family for each in counts.values() for family in each):
        widths = [100 * each.get(family, 0) / max(sum(each.values()), 1) for each in counts.values()]
        axes.barh(list(counts), widths, left=starts, label=family)
        starts = starts + widths
    axes.set(xlim=(0, 100), xlabel="%", ylim=(len(counts) - 0.4, -0.6))
    _legend_beside(axes, axes.containers, [str(each.get_label()) for each in axes.containers])
    return axes


def axes_or_new(axes: "Axes | None") -> "Axes":
    if axes is not None:
        return axes
    require_libraries()
    from matplotlib import pyplot

    return pyplot.figure().add_subplot()


def _styled(curves: Curves) -> list[tuple[Curve, dict[str, Any]]]:
    if isinstance(curves, Curve):
        return [(curves, {})]
    styles = cycle(product(("-", "--", ":", "-."), range(10)))
    return [
        (curve, {"linestyle": line, "color": f"C{colour}", "linewidth": 1.2, "label": name})
        for (name, curve), (line, colour) in zip(curves.items(), styles, strict=False)
    ]


def _with_legend(axes: "Axes", curves: Curves) -> "Axes":
    axes.grid(alpha=0.25)
    if not isinstance(curves, Curve):
        _legend_beside(axes, [line for line in axes.lines if line.get_label() in curves], list(curves))
    return axes


def _legend_beside(axes: "Axes", handles: Sequence[Any], names: Sequence[str]) -> None:
    # Names are set afterwards, since matplotlib would hide one that starts with _ and typeset one with $.
    legend = axes.legend(
        handles, ["."] * len(handles), loc="upper left", bbox_to_anchor=(1.03, 1), fontsize=8
    )
    for text, name in zip(legend.get_texts(), names, strict=False):
        text.set(text=name, parse_math=False)
