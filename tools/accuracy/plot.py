"""Predicted against measured times, as an SVG."""

from math import log10

from kernels import Row

SIDE = 420
MARGIN = 60
DECADES = ("1 µs", "10 µs", "100 µs", "1 ms", "10 ms", "100 ms")


def along(time_us: float) -> float:
    return SIDE * log10(time_us) / (len(DECADES) - 1)


def scatter(series: list[tuple[str, str, list[Row]]]) -> str:
    """Each series is a label, a colour and its rows."""
    whole = SIDE + MARGIN + 30
    parts = [
        '<svg xmlns="http://www.w3.org/2000/svg" '
        f'viewBox="{-MARGIN - 10} -20 {whole + 10} {whole}" '
        f'width="{whole}" font-family="sans-serif" font-size="12">',
        f'<rect x="{-MARGIN - 10}" y="-20" width="{whole + 10}" height="{whole}" fill="white"/>',
        f'<text x="{SIDE / 2}" y="{SIDE + 40}" text-anchor="middle">Measured</text>',
        f'<text transform="translate(-55 {SIDE / 2}) rotate(-90)" text-anchor="middle">'
        "Predicted</text>",
        f'<path d="M0 {SIDE}L{SIDE} 0" stroke="#888"/>',
    ]
    for decade, label in enumerate(DECADES):
        at = along(10**decade)
        parts += [
            f'<path d="M{at} 0V{SIDE}M0 {at}H{SIDE}" stroke="#ddd"/>',
            f'<text x="{at}" y="{SIDE + 18}" text-anchor="middle">{label}</text>',
            f'<text x="-6" y="{SIDE - at + 4}" text-anchor="end">{label}</text>',
        ]
    for place, (label, colour, rows) in enumerate(series):
        dots = "".join(f"M{along(r.measured_us):.0f} {SIDE - along(r.time_us):.0f}h0" for r in rows)
        parts += [
            f'<path d="M16 {16 + 18 * place}h0{dots}" stroke="{colour}" stroke-width="4" '
            'stroke-linecap="round" opacity="0.7"/>',
            f'<text x="26" y="{20 + 18 * place}">{label}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])
