"""The README's bar chart, as SVG."""

WIDTH, LEFT, PITCH, LETTER = 660, 222, 28, 7


def bar_chart(title, bars, note):
    """`bars` gives each name's value and caption. The first one is highlighted."""
    height, room = 82 + PITCH * len(bars), WIDTH - LEFT - 32
    scale = min((room - LETTER * len(caption)) / value for value, caption in bars.values())
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}"'
        ' font-family="Inter, system-ui, sans-serif" font-size="14" fill="#1b2220">',
        f'<rect width="{WIDTH}" height="{height}" rx="12" fill="#f6f5f1"/>',
        f'<text x="20" y="30" font-weight="600">{title}</text>',
    ]
    for row, (name, (value, caption)) in enumerate(bars.items()):
        top, length = 48 + PITCH * row, round(scale * value)
        weight, colour = (400, "#b3b8b2") if row else (600, "#0f766e")
        lines += [
            f'<text x="{LEFT - 10}" y="{top + 15}" text-anchor="end" font-weight="{weight}">'
            f"{name}</text>",
            f'<rect x="{LEFT}" y="{top}" width="{length}" height="20" rx="4" fill="{colour}"/>',
            f'<text x="{LEFT + length + 8}" y="{top + 15}">{caption}</text>',
        ]
    lines.append(f'<text x="20" y="{height - 16}" font-size="12" fill="#5d6764">{note}</text>')
    return "\n".join([*lines, "</svg>", ""])
