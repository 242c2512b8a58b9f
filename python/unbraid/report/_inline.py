"""Figures and sound in the forms that a page can hold: SVG geometry and data URIs."""

from __future__ import annotations

import base64
import io
import wave
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.report._drawing import Axis, Chart, Raster, Shape

# Width and height of each kind of chart, in pixels at the page's full width.
SIZES = {
    "trace": (560, 170),
    "envelope": (560, 72),
    "excerpt": (560, 88),
    "spectrum": (240, 170),
    "histogram": (165, 170),
    "constellation": (172, 150),
    "weights": (190, 150),
    "beam": (190, 150),
    "channel": (760, 170),
    "spectra": (400, 170),
    "strip": (760, 84),
    "mean-spectra": (400, 300),
    "timeline": (1180, 40),
    "spectrogram": (1180, 190),
    "sir": (1180, 130),
    "dependence": (400, 388),
    "convergence": (560, 388),
}
STEPS = 4


@dataclass(frozen=True)
class Frame:
    """Where a chart's values fall in its SVG."""

    chart: Chart
    width: int
    height: int
    left: int
    right: int
    top: int
    bottom: int

    @classmethod
    def around(cls, chart: Chart) -> Frame:
        width, height = SIZES[chart.kind]
        return cls(chart, width, height, 34 if chart.y.ticks else 8, width - 10, 5, height - 17)

    def x(self, values: Any) -> Any:
        return _place(values, self.chart.x, self.left, self.right)

    def y(self, values: Any) -> Any:
        return _place(values, self.chart.y, self.bottom, self.top)

    def points(self, shape: Shape) -> str:
        """In STEPS of a pixel. A table writes the page's million numbers in milliseconds."""
        steps = np.column_stack([self.x(shape.x), self.y(shape.y)]) * STEPS + 0.5
        return _numerals().take(steps.astype(np.intp), mode="clip").tobytes().decode()


def _place(values: Any, axis: Axis, start: int, end: int) -> Any:
    return start + (values - axis.low) * ((end - start) / (axis.high - axis.low))


@cache
def _numerals() -> NDArray[np.bytes_]:
    widest = max(width for width, _ in SIZES.values())
    return np.array([b"%-5d" % k for k in range(widest * STEPS)])


def svg_points(points: NDArray[Any]) -> str:
    return " ".join(["%.4g"] * points.size) % tuple(points.ravel().tolist())


def svg_dots(points: NDArray[Any]) -> str:
    """A path of empty strokes, which round caps turn into dots."""
    return "M%.2f %.2fh0" * len(points) % tuple(points.ravel().tolist())


def _data_uri(media_type: str, content: io.BytesIO) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content.getvalue()).decode()}"


def png_uri(raster: Raster) -> str:
    from PIL import Image

    image = Image.fromarray(np.ascontiguousarray(raster.levels()[::-1]))
    image.putpalette(raster.palette().tobytes())
    content = io.BytesIO()
    image.save(content, "png", compress_level=1)
    return _data_uri("image/png", content)


def wav_uri(sound: NDArray[Any], sample_rate: float) -> str:
    """16-bit mono, with the peak just under full scale."""
    gain = 0.9 * np.iinfo(np.int16).max / (np.abs(sound).max() or 1)
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setnchannels(1)
        file.setsampwidth(2)
        file.setframerate(round(sample_rate))
        file.writeframes(np.round(sound * gain).astype(np.int16).tobytes())
    return _data_uri("audio/wav", content)
