"""Draws Ingot's lead on each workload as a bar, in SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

WIDTH = 760
LEFT = 150
RIGHT = 530
TOP = 44
ROW = 30
INK = "#24292f"
RULE = "#d0d7de"
WIN = "#1f6feb"
LOSS = "#cf222e"


@dataclass
class Bar:
    workload: str
    lead: float
    rival: str


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(text)}</text>'


def _rule(x: float, bottom: float, colour: str) -> str:
    return f'<path d="M{x:.0f} {TOP}V{bottom:.0f}" stroke="{colour}"/>'


def draw(bars: Sequence[Bar]) -> str:
    bottom = TOP + ROW * len(bars)
    height = bottom + ROW
    last_tick = math.ceil(max(bar.lead for bar in bars))
    scale = (RIGHT - LEFT) / last_tick
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
        f' font-family="sans-serif" font-size="14" fill="{INK}">',
        '<rect width="100%" height="100%" fill="white"/>',
        _text(LEFT, TOP - 18, "The fastest peer's time over Ingot's (above 1, Ingot is faster)"),
    ]
    for tick in range(0, last_tick + 1, math.ceil(last_tick / 10)):
        x = LEFT + tick * scale
        parts += [_rule(x, bottom, RULE), _text(x, bottom + 18, str(tick), "middle")]
    for row, bar in enumerate(bars):
        y = TOP + row * ROW
        parts += [
            _text(LEFT - 10, y + 20, bar.workload, "end"),
            f'<rect x="{LEFT}" y="{y + 5}" width="{bar.lead * scale:.0f}" height="{ROW - 10}"'
            f' fill="{WIN if bar.lead >= 1 else LOSS}"/>',
            _text(RIGHT + 14, y + 20, f"{bar.lead:.2f} × {bar.rival}"),
        ]
    return "\n".join([*parts, _rule(LEFT + scale, bottom, INK), "</svg>\n"])
