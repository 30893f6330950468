"""Predictions beside the recorded times of data/kernels, and the figures made of them."""

import csv
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean, median

from program import Wavecast


@dataclass(frozen=True)
class Row:
    kernel: str
    case: str
    point: str
    batch: int
    measured_us: float
    time_us: float
    low_us: float
    high_us: float
    first_us: float | None

    @property
    def error(self) -> float:
        return abs(self.time_us / self.measured_us - 1)


def compare(wavecast: Wavecast, table: str, gpu: str, settings: tuple[str, ...] = ()) -> list[Row]:
    options = [word for setting in settings for word in ("--set", setting)]
    predicted = wavecast("validate", table, "--gpu", gpu, *options)["rows"]
    with Path(table).open() as file:
        recorded = list(csv.DictReader(file))
    if len(predicted) != len(recorded):
        raise SystemExit(f"{table}: only {len(predicted)} of {len(recorded)} rows have a time")
    return [
        Row(
            row["kernel"],
            row["case"],
            row["point"],
            int(row.get("batch", 0)),
            float(row["time_us"]),
            ours["time_us"],
            ours["time_range_us"][0],
            ours["time_range_us"][1],
            float(row["first_prediction_us"]) if "first_prediction_us" in row else None,
        )
        for row, ours in zip(recorded, predicted, strict=True)
    ]


def as_first_predicted(rows: list[Row]) -> list[Row]:
    return [replace(row, time_us=row.first_us) for row in rows if row.first_us is not None]


def where_cards_differ(rows: list[Row], others: list[Row]) -> list[tuple[Row, Row]]:
    """The pairs whose measured times are over 10% apart."""
    by_launch = {(row.kernel, row.case, row.point): row for row in others}
    pairs = [(row, by_launch[row.kernel, row.case, row.point]) for row in rows]
    return [
        (row, other) for row, other in pairs if abs(other.measured_us / row.measured_us - 1) > 0.1
    ]


def regret(rows: list[Row], tries: int) -> float:
    """How much slower the best of the first choices is than the measured best, on average."""
    problems = defaultdict(list)
    for row in rows:
        problems[row.kernel, row.case].append(row)
    return mean(
        min(row.measured_us for row in sorted(group, key=lambda row: row.time_us)[:tries])
        / min(row.measured_us for row in group)
        - 1
        for group in problems.values()
    )


def figures_of(rows: list[Row]) -> dict[str, float]:
    errors = sorted(row.error for row in rows)
    return {
        "rows": len(rows),
        "mean": mean(errors),
        "p90": errors[int(0.9 * len(errors))],
        "worst": errors[-1],
        "in_range": mean(row.low_us <= row.measured_us <= row.high_us for row in rows),
        "range_ratio": median(row.high_us / row.low_us for row in rows),
        "first_choice": regret(rows, 1),
        "top_three": regret(rows, 3),
    }
