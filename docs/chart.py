"""Prints ratios.svg, the chart in performance.md, from the tables on that page."""

import math
import re
from pathlib import Path

SERIES = {"an H200": "#1f77b4", "the CPU": "#d95f02"}  # by the end of the section's heading
TICKS = (0.25, 0.5, 1, 2, 4, 8, 16, 32)
LEFT, TOP, OCTAVE, ROW_HEIGHT = 190, 50, 80, 18


def ratios(page: str, heading: str) -> dict[str, float]:
    """Give each program's ratio in the section's tables, whose columns are the same up to that one."""
    section = page.split(f"\n## Programs on {heading}\n")[1].split("\n## ")[0]
    headings, *rows = (line.split(" | ") for line in re.findall(r"^\| (\w.*) \|$", section, re.M))
    return {row[0]: float(row[headings.index("ratio")]) for row in rows if row[0] != headings[0]}


def across(ratio: float) -> int:
    """Place a ratio on the logarithmic axis."""
    return LEFT + round(OCTAVE * math.log2(ratio / TICKS[0]))


def main() -> None:
    """Draw a line for each row, with a dot for each machine."""
    page = Path(__file__).with_name("performance.md").read_text(encoding="utf-8")
    series = {heading: ratios(page, heading) for heading in SERIES}
    names = list(dict.fromkeys(name for each in series.values() for name in each))
    right, bottom = across(TICKS[-1]), TOP + ROW_HEIGHT * len(names)
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{right + 40}" height="{bottom + 30}"')
    print(' font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="white"/>')
    print(f'<text x="{LEFT}" y="20">The fastest peer\'s time over Kiln\'s</text>')
    for tick in TICKS:
        colour = "black" if tick == 1 else "#ddd"
        print(f'<path d="M{across(tick)} {TOP - 12}V{bottom}" stroke="{colour}"/>')
        print(f'<text x="{across(tick)}" y="{bottom + 16}" text-anchor="middle">{tick}</text>')
    heights = {name: TOP + ROW_HEIGHT * i for i, name in enumerate(names)}
    for name, y in heights.items():
        print(f'<text x="{LEFT - 12}" y="{y + 4}" text-anchor="end">{name}</text>')
        print(f'<path d="M{LEFT} {y}H{right}" stroke="#eee"/>')
    for i, (heading, colour) in enumerate(SERIES.items()):
        print(f'<g fill="{colour}"><text x="{right - 180 + 120 * i}" y="20">&#9679; {heading}</text>')
        for name, ratio in series[heading].items():
            print(f'<circle cx="{across(ratio)}" cy="{heights[name]}" r="4" opacity=".85"/>')
        print("</g>")
    print("</svg>")


if __name__ == "__main__":
    main()
