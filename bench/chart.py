"""Draws cost over time as SVG: a panel for each snapshot, on logarithmic axes."""
import math
from dataclasses import dataclass

FIRST_SECOND, LEAST, MOST = 0.1, 0.001, 1.0
WIDTH, HEIGHT, LEFT, TOP, ACROSS = 190, 150, 50, 50, 4
STYLES = {"Dayahead": 'stroke="#1668c1" stroke-width="2"', "Timefold": 'stroke="#d9730d" stroke-width="2"',
          "reference": 'stroke="#666" stroke-dasharray="4 3"'}


@dataclass
class Panel:
    """A line is seconds, and the share by which the cost is then above the bound."""

    title: str
    seconds: float
    lines: dict[str, list[tuple[float, float]]]


def draw(panels: list[Panel]) -> str:
    parts = [draw_panel(panel) for panel in panels] + [legend()]
    width, height = ACROSS * (WIDTH + LEFT) + 20, math.ceil(len(parts) / ACROSS) * (HEIGHT + TOP) + 10
    placed = [f'<g transform="translate({LEFT + i % ACROSS * (WIDTH + LEFT)} {30 + i // ACROSS * (HEIGHT + TOP)})">\n'
              f"{part}</g>\n" for i, part in enumerate(parts)]
    return (f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
            'font-family="sans-serif" font-size="11">\n'
            f'<rect width="100%" height="100%" fill="white"/>\n{"".join(placed)}</svg>\n')


def draw_panel(panel: Panel) -> str:
    def x(seconds: float) -> float:
        return round(WIDTH * math.log(seconds / FIRST_SECOND, panel.seconds / FIRST_SECOND), 1)

    def y(share: float) -> float:
        return round(HEIGHT * math.log(MOST / max(LEAST, share), MOST / LEAST), 1)

    parts = [f'<text y="-10" font-weight="bold" font-size="13">{panel.title}</text>']
    for share in (0.001, 0.01, 0.1, 1):
        parts.append(f'<path d="M0 {y(share)}H{WIDTH}" stroke="#ddd"/>'
                     f'<text x="-5" y="{y(share) + 4}" text-anchor="end">{100 * share:g}%</text>')
    for seconds in (FIRST_SECOND, panel.seconds / 10, panel.seconds):
        parts.append(f'<path d="M{x(seconds)} 0V{HEIGHT}" stroke="#ddd"/>'
                     f'<text x="{x(seconds)}" y="{HEIGHT + 14}" text-anchor="middle">{seconds:g} s</text>')
    for label, line in panel.lines.items():
        points = " ".join(f"{x(at)},{y(share)}" for at, share in line if share <= MOST)
        parts.append(f'<polyline points="{points}" fill="none" {STYLES[label]}/>')
    return "\n".join(parts) + "\n"


def legend() -> str:
    keys = [f'<path d="M0 {50 + 20 * i}h30" {style}/><text x="38" y="{54 + 20 * i}">{label}</text>\n'
            for i, (label, style) in enumerate(STYLES.items())]
    return '<text y="24" font-size="13">Cost above the best bound</text>\n' + "".join(keys)
