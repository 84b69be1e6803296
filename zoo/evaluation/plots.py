"""The curves of a run."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from zoo.files import replacing


def save_curves(log: list[dict[str, Any]], scores: dict[str, list[str]], path: Path) -> None:
    figure = Figure(figsize=(12, 3.6))
    losses, distance, _ = plots = figure.subplots(1, 3, gridspec_kw={"left": 0.05, "right": 0.98})
    panels = {"losses": [key for key in log[0] if key.endswith("loss")], **scores}
    for axes, (title, keys) in zip(plots, panels.items(), strict=True):
        for key in keys:
            rows = [row for row in log if key in row]
            style = "-" if axes is losses else ".-"
            axes.plot([row["step"] for row in rows], [row[key] for row in rows], style, label=key)
        axes.set(title=title, xlabel="step")
        if len(keys) > 1:
            for text in axes.legend(loc="lower right").get_texts():
                text.set_parse_math(False)
    bottom, top = distance.dataLim.intervaly
    if 0 < 8 * bottom < top:
        distance.set_ylim(0, 8 * bottom)  # the first scores would flatten the rest
    figure.subplots_adjust(bottom=0.14)
    with replacing(path) as draft:
        figure.savefig(draft, dpi=90)
