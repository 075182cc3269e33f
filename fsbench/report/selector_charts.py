"""Score against size, stability and time. Only a few selectors get a colour, however many there are."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fsbench import text
from fsbench.analysis.ranks import Floats
from fsbench.report.chart_style import (
    COLOURS,
    GREY,
    HIGHLIGHT,
    INK,
    LONGEST_LABEL,
    SHAPES,
    Spec,
    chart,
    keyed_names,
    label_width,
    name_key,
    quantity,
    records,
    tooltip,
    when_lit,
)
from fsbench.store.study import ALL_FEATURES, RANDOM

_COLOURED_AMONG_MANY = 5
_NARROWEST, _HEIGHT, _LINE = 290, 300, 12


@dataclass(frozen=True)
class Palette:
    featured: list[str]
    others: str
    """The legend's name for all the rest; empty if there are none."""

    @classmethod
    def of(cls, selectors: list[str]) -> "Palette":
        """`selectors` are in the order in which they deserve a colour."""
        rivals = [name for name in dict.fromkeys(selectors) if name not in (RANDOM, ALL_FEATURES)]
        if len(rivals) <= len(COLOURS):
            return cls(rivals, "")
        return cls(rivals[:_COLOURED_AMONG_MANY], f"{len(rivals) - _COLOURED_AMONG_MANY} others")

    def series(self, selector: str) -> str:
        return selector if selector in (*self.featured, RANDOM) else self.others

    def encoding(self, legend: Spec | None) -> Spec:
        """Shape repeats what colour says."""
        count = len(self.featured)
        domain = [*self.featured, RANDOM]
        if self.others:
            domain.append(self.others)
        ranges = {"color": [*COLOURS[:count], INK, GREY], "shape": [*SHAPES[:count], "cross", "circle"]}
        return {
            channel: {"field": "series", "type": "nominal", "title": None, "legend": legend,
                      "scale": {"domain": domain, "range": values[: len(domain)]}}
            for channel, values in ranges.items()
        }  # fmt: skip


def curve_points(by_size: pd.DataFrame, palette: Palette) -> list[dict[str, Any]]:
    """The data of `size_curves`. A row without a size is the reference line."""
    size = pd.to_numeric(by_size["size"], errors="coerce")
    points = pd.DataFrame(
        {
            "panel": list(map(name_key, pd.factorize(by_size["dataset"])[0].tolist(), by_size["dataset"])),
            "subject": by_size["selector"],
            "series": by_size["selector"].map(palette.series),
            "size": size,
            "score": by_size["score"],
        }
    )
    return records(points[size.notna() | (by_size["selector"] == ALL_FEATURES)])


def size_curves(
    points: list[dict[str, Any]], palette: Palette, sizes: list[int], metric: str, live: bool
) -> Spec:
    """A panel per dataset. Only a `live` chart has the marks that answer the pointer."""
    colours = palette.encoding({"columns": 4, "symbolOpacity": 1, "symbolSize": 70})
    y = quantity("score", metric, scale={"zero": False, "nice": False, "padding": 12}, axis={"tickCount": 5})
    x_axis = {
        "values": sizes,
        "format": "d",
        "labelOverlap": "greedy",
        "labelSeparation": 4,
        "labelFlush": False,
    }
    x = quantity("size", "features kept", scale={"type": "log", "nice": False, "padding": 8}, axis=x_axis)
    # Two fields, since Vega loses a group whose whole key is a name such as `constructor`.
    curve = {"x": x, "y": y, "detail": [{"field": "subject"}, {"field": "panel"}]}
    is_other = {"field": "series", "equal": palette.others}
    on_curve, reference = [{"filter": "datum.size !== null"}], [{"filter": "datum.size === null"}]
    layers: list[Spec] = [
        {
            "transform": on_curve,
            "mark": {"type": "line", "strokeJoin": "round"},
            "encoding": curve
            | {
                "color": colours["color"],
                "strokeWidth": {"condition": {"test": is_other, "value": 0.7}, "value": 1.8},
                "opacity": {"condition": {"test": is_other, "value": 0.6}, "value": 1},
            },
        },
        {
            "transform": reference,
            "mark": {"type": "rule", "strokeDash": [5, 4], "color": INK},
            "encoding": {"y": y},
        },
        {
            "transform": reference,
            "mark": {
                "type": "text",
                "text": "all features",
                "align": "left",
                "dy": -7,
                "x": 4,
                "fontSize": 10,
            },
            "encoding": {"y": y},
        },
    ]
    if live:
        layers.append(
            {
                "transform": on_curve,
                "mark": {"type": "line", "color": INK, "strokeWidth": 4, "strokeJoin": "round"},
                "encoding": curve | {"opacity": when_lit(0.85, 0), "tooltip": tooltip(subject="selector")},
            }
        )
    details = [*tooltip(subject="selector", size="size"), quantity("score", "score", format=".3f")]
    layers.append(
        {
            "transform": on_curve,
            "mark": {"type": "point", "filled": True, "opacity": 1},
            "encoding": {"x": x, "y": y, **colours, "tooltip": details}
            | {"size": {"condition": {"test": is_other, "value": 8}, "value": 42}},
        }
    )
    return chart(
        params=[HIGHLIGHT],
        data={"values": points},
        facet=keyed_names("panel", "header", labelPadding=4),
        columns=3,
        spec={"width": 210, "height": 160, "layer": layers},
        resolve={"scale": {"x": "independent", "y": "independent"}},
    )


def score_by_stability(leaderboard: pd.DataFrame, palette: Palette, metric: str) -> Spec | None:
    """None if no ranked selector has a stability."""
    rows = leaderboard.dropna(subset=["rank", "stability"])
    if rows.empty:
        return None
    points = _points(rows, "stability", palette, "{:.2f}".format)
    points = points.assign(low=rows["stability_low"], high=rows["stability_high"])
    domain = _padded(points[["low", "high"]].to_numpy(float), 0.02)
    x = quantity("x", "stability", scale=_exact_scale(domain), axis={"tickCount": 6})
    across = np.interp(points["x"].to_numpy(float), domain, [0, _NARROWEST])
    return _scatter(points, x, across, "stability", palette, metric)


def score_by_time(leaderboard: pd.DataFrame, palette: Palette, metric: str) -> Spec | None:
    """None if no ranked selector was timed."""
    rows = leaderboard[leaderboard["rank"].notna() & (leaderboard["fit_seconds"] > 0)]
    if rows.empty:
        return None
    points = _points(rows, "fit_seconds", palette, text.duration)
    points = points.assign(low=points["x"], high=points["x"])
    powers = np.log10(points["x"].to_numpy(float))
    domain = _padded(powers, 0.3)
    decades = np.arange(np.floor(domain[0]), domain[1])
    ticks = np.outer(10**decades, [1] if len(decades) > 3 else [1, 3]).ravel().tolist()
    scale = {"type": "log", "domain": (10**domain).tolist(), "nice": False}
    axis = {"values": ticks, "format": "~g", "labelFlush": False}
    x = quantity("x", "seconds per fit (log scale)", scale=scale, axis=axis)
    return _scatter(points, x, np.interp(powers, domain, [0, _NARROWEST]), "fit time", palette, metric)


def _points(rows: pd.DataFrame, field: str, palette: Palette, show: Callable[[float], str]) -> pd.DataFrame:
    points = pd.DataFrame({"subject": rows["selector"], "x": rows[field], "score": rows["score"]})
    return points.assign(series=rows["selector"].map(palette.series), shown=rows[field].map(show))


def _exact_scale(domain: Floats) -> Spec:
    return {"domain": domain.tolist(), "nice": False, "zero": False}


def _scatter(points: pd.DataFrame, x: Spec, across: Floats, name: str, palette: Palette, metric: str) -> Spec:
    """Score against the measure called `name`. `across` is each point's x in pixels, at the narrowest."""
    domain = _padded(points["score"].to_numpy(float), 0.002)
    down = np.interp(points["score"].to_numpy(float), domain, [_HEIGHT, 0])
    points = points.join(_labels(list(points["subject"]), across, down, palette).set_axis(points.index))
    y = quantity("score", metric, scale=_exact_scale(domain), axis={"tickCount": 6})
    details = [*tooltip(subject="selector", shown=name), quantity("score", "score", format=".3f")]
    placed = {key: {"expr": f"datum.{key}"} for key in ("dx", "dy", "align")}
    nameless = (points["series"] != palette.others) & ~points["labelled"]
    colours = palette.encoding({"columns": 2, "labelLimit": 120} if nameless.any() else None)
    layers = [
        {
            "mark": {"type": "rule", "color": GREY},
            "encoding": {"x": x | {"field": "low"}, "x2": {"field": "high"}},
        },
        {
            "mark": {"type": "point", "filled": True, "opacity": 1},
            "encoding": {**colours, "size": when_lit(260, 80), "tooltip": details},
        },
        {
            "transform": [{"filter": "datum.labelled || datum.subject === lit"}],
            "mark": {"type": "text", "limit": LONGEST_LABEL, **placed},
            "encoding": {"text": {"field": "subject"}},
        },
    ]
    return chart(
        params=[HIGHLIGHT],
        data={"values": records(points)},
        width="container",
        height=_HEIGHT,
        encoding={"x": x, "y": y},
        layer=layers,
    )


def _padded(values: Floats, least: float) -> Floats:
    margin = max(0.07 * float(np.ptp(values)), least)
    return np.array([values.min() - margin, values.max() + margin])


def _labels(names: list[str], across: Floats, down: Floats, palette: Palette) -> pd.DataFrame:
    """A free place beside each point, found at the narrowest width, so that it is free at any other."""
    taken = [(x - 4, x + 4, y - 4, y + 4) for x, y in zip(across, down, strict=True)]
    places = {}
    for index in sorted(range(len(names)), key=lambda index: palette.series(names[index]) == palette.others):
        x, y, width = across[index], down[index], label_width(names[index])
        sides = [(7, "left"), (-7, "right")]
        if x >= _NARROWEST / 2:
            sides.reverse()
        options = [(dx, dy, align) for dy in (-6, 7, -14, 15) for dx, align in sides]
        options += [(0, -13, "center"), (0, 14, "center")]
        places[index] = (*options[0], False)
        for dx, dy, align in options:
            left = x + dx - width * {"left": 0, "center": 0.5, "right": 1}[align]
            box = (left, left + width, y + dy - _LINE / 2, y + dy + _LINE / 2)
            inside = box[0] >= 0 and box[1] <= _NARROWEST and box[2] >= 0 and box[3] <= _HEIGHT
            if inside and not any(
                a < box[1] and box[0] < b and c < box[3] and box[2] < d for a, b, c, d in taken
            ):
                taken.append(box)
                places[index] = (dx, dy, align, True)
                break
    return pd.DataFrame(
        [places[index] for index in range(len(names))], columns=["dx", "dy", "align", "labelled"]
    )
