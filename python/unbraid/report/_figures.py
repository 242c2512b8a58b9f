"""The report's figures in matplotlib."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from unbraid._model import model_of
from unbraid.report import _fit_charts
from unbraid.report._component_charts import Component, describe_components
from unbraid.report._drawing import COLOURS, HEAD_FEATURES, HEAD_REACH, Chart, Raster, ScalpMap
from unbraid.report._subject import Subject, channels_from

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.image import AxesImage

    from unbraid import ICA, Diagnosis, Labels, LinearArray, Model

ROW_INCHES = 2.3


def plot_components(
    model: Model | ICA,
    X: Any,
    components: Sequence[int] | None = None,
    *,
    sample_rate: float | None = None,
    channel_names: Sequence[str] | None = None,
    info: Any = None,
    references: Mapping[str, tuple[str, Any]] | None = None,
    array: LinearArray | None = None,
    labels: Labels | None = None,
) -> Figure:
    """A row for each of `components` (default: all): pattern, trace, spectrum and histogram.

    The other arguments are those of `write_report`.
    """
    import matplotlib.pyplot as plt

    fitted = model_of(model)
    n = fitted.n_components_
    wanted = list(range(n) if components is None else components)
    if not wanted or not all(0 <= index < n for index in wanted):
        raise ValueError(f"components is {wanted}; list at least one, each from 0 to {n - 1}")
    subject = Subject.of(
        fitted,
        X,
        sample_rate=info["sfreq"] if sample_rate is None and info is not None else sample_rate,
        channels=channels_from(fitted, channel_names, info),
        references=references,
        labels=labels,
    )
    described = describe_components(subject, array)
    n_patterns = len(described[0].patterns)
    height = ROW_INCHES * len(wanted)
    figure = plt.figure(figsize=(10 + 2 * n_patterns, height))
    # Margins are fixed: a layout engine takes minutes over hundreds of axes.
    grid = figure.add_gridspec(
        len(wanted),
        n_patterns + 3,
        width_ratios=[*[1.0] * n_patterns, 3.4, 1.5, 1.1],
        left=0.04,
        right=0.98,
        top=1 - 0.35 / height,
        bottom=0.5 / height,
        hspace=0.85 / (ROW_INCHES - 0.85),
        wspace=0.22,
    )
    for row, index in enumerate(wanted):
        component = described[index]
        for column, pattern in enumerate(component.patterns):
            _draw(pattern, figure.add_subplot(grid[row, column]))
        stack = grid[row, n_patterns].subgridspec(len(component.traces), 1, hspace=1.1)
        for place, trace in enumerate(component.traces):
            axes = _draw(trace, figure.add_subplot(stack[place]))
            if place == 0:
                heading = _heading(component, subject.labels)
                axes.set_title(heading, loc="left", fontsize=10, parse_math=False)
        _draw(component.spectrum, figure.add_subplot(grid[row, -2]))
        _draw(component.histogram, figure.add_subplot(grid[row, -1]))
    return figure


def plot_expected_sir(diagnosis: Diagnosis, ax: Axes | None = None) -> Axes:
    """A bar for each component's expected signal-to-interference ratio."""
    return _draw(_fit_charts.expected_sir_chart(diagnosis), ax)


def plot_dependence(diagnosis: Diagnosis, ax: Axes | None = None) -> Axes:
    """The map of the dependence that remains between each pair of components."""
    return _draw(_fit_charts.dependence_chart(diagnosis), ax)


def plot_convergence(model: Model | ICA, ax: Axes | None = None) -> Axes:
    """The change at each iteration of the fit."""
    return _draw(_fit_charts.convergence_chart(model_of(model)), ax)


def _heading(component: Component, labels: Labels | None) -> str:
    k = component.index
    heading = f"Component {k}; {component.variance_share:.1%} of the variance"
    return heading if labels is None else f"{heading}; {labels.names[k]}: {labels.reasons[k]}"


def _draw(figure: Chart | ScalpMap, axes: Axes | None) -> Axes:
    if axes is None:
        import matplotlib.pyplot as plt

        axes = plt.figure(layout="constrained").add_subplot()
    if isinstance(figure, ScalpMap):
        _draw_scalp(figure, axes)
    else:
        _draw_chart(figure, axes)
    axes.set_xlabel(figure.caption, fontsize=8, labelpad=2, parse_math=False)
    return axes


def _draw_raster(
    raster: Raster, axes: Axes, extent: tuple[float, float, float, float]
) -> AxesImage:
    return axes.imshow(raster.palette()[raster.levels()], origin="lower", extent=extent)


def _draw_chart(chart: Chart, axes: Axes) -> None:
    if chart.raster is not None:
        _draw_raster(chart.raster, axes, (chart.x.low, chart.x.high, chart.y.low, chart.y.high))
    for shape in (shape for shape in chart.shapes if shape.x.size):
        colour = COLOURS[shape.colour]
        if shape.style == "filled":
            axes.fill(shape.x, shape.y, color=colour, linewidth=0)
        else:
            dashes = "--" if shape.style == "dashed" else "-"
            axes.plot(shape.x, shape.y, dashes, color=colour, linewidth=0.8)
    for axis, scale in ((axes.xaxis, chart.x), (axes.yaxis, chart.y)):
        axis.set_ticks([at for at, _ in scale.ticks], [label for _, label in scale.ticks])
    axes.set(xlim=(chart.x.low, chart.x.high), ylim=(chart.y.low, chart.y.high))
    axes.tick_params(labelsize=8, length=2, pad=2)
    axes.spines[["top", "right"]].set_visible(False)


def _draw_scalp(scalp: ScalpMap, axes: Axes) -> None:
    from matplotlib.patches import Circle

    head = axes.add_patch(Circle((0, 0), 1, fill=False, color=COLOURS["guide"]))
    _draw_raster(scalp.raster, axes, (-1, 1, -1, 1)).set_clip_path(head)
    for feature in HEAD_FEATURES:
        axes.plot(*feature.T, color=COLOURS["guide"], linewidth=1)
    axes.plot(*scalp.sensors.T, "k.", markersize=1)
    reach = (-HEAD_REACH, HEAD_REACH)
    axes.set(xlim=reach, ylim=reach, xticks=[], yticks=[], frame_on=False)
