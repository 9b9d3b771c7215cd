"""The results as tables, and as one HTML page that needs nothing else."""

from collections.abc import Iterator, Sequence
from html import escape

from voxken.evaluation.evaluate import HEADINGS, Row

_TABLES = {
    "Words": ("wer", "text_wer", "cer", "text_cer", "noise_with_text", "der"),
    "Names": ("strangers_named", "owners_missed", "owners_confused"),
    "One clip against one reference": ("far", "frr", "eer"),
}

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2rem; font-size: 1.15rem }
p { color: #566170 }
div { overflow-x: auto }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .3rem .7rem; border-bottom: 1px solid #e1e5ea;
         white-space: nowrap }
th { background: #f3f5f8 }
svg { width: 100%; height: auto }
"""


def tables(rows: Sequence[Row]) -> Iterator[tuple[str, list[str], list[list[str]]]]:
    """(title, headings, cells) for each table that has anything in it."""
    for title, names in _TABLES.items():
        if shown := [name for name in names if any(name in row.rates for row in rows)]:
            cells = [
                [row.condition, row.language, _subset(row), str(row.clips)]
                + [str(row.rates.get(name, "")) for name in shown]
                for row in rows
                if row.rates.keys() & shown
            ]
            yield (
                title,
                ["Condition", "Language", "Subset", "Clips", *map(HEADINGS.__getitem__, shown)],
                cells,
            )


def html_page(rows: Sequence[Row], subject: str) -> str:
    from voxken.evaluation import plots

    body = [f"<h1>voxken evaluation</h1><p>{escape(subject)} Brackets hold 95% intervals.</p>"]
    for title, headings, cells in tables(rows):
        lines = [_line("th", headings), *(_line("td", line) for line in cells)]
        body.append(f"<h2>{title}</h2><div><table>{''.join(lines)}</table></div>")
    if scored := [row for row in rows if _subset(row) == "all" and "eer" in row.rates]:
        body += ["<h2>What another threshold would give</h2>", plots.curves(scored)]
        body += ["<h2>Scores</h2>", plots.histograms(scored)]
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width"><title>voxken evaluation</title>'
        f"<style>{_STYLE}</style>{''.join(body)}</html>"
    )


def _subset(row: Row) -> str:
    return ", ".join(f"{column} {value}" for column, value in row.by.items()) or row.duration


def _line(tag: str, cells: Sequence[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"
