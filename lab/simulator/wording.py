"""Rates as people read them, for the page and the terminal alike."""

from dataclasses import asdict

from lab.simulator.model import Rates

NOTHING = "–"
LABELS = {
    "precision": "Watchlist-match precision",
    "fpr_a": "Group A false-match rate",
    "fpr_b": "Group B false-match rate",
    "tpr": "Listed people found",
    "wrongful_stops_per_10000": "Wrongful stops actioned per 10,000",
}


def figure(value: float) -> str:
    """Three significant digits, or every digit before the point."""
    if value >= 99.95 or value == 0:
        return f"{value:,.0f}"
    return f"{value:#.3g}" if value >= 1e-4 else f"{value:.1e}"


def percent(rate: float | None) -> str:
    return NOTHING if rate is None else f"{figure(100 * rate)}%"


def one_in(rate: float | None) -> str:
    if not rate:
        return "none"
    return f"1 in {figure(1 / rate)}" if rate > 1e-9 else "under 1 in a billion"


def times(above: float | None, below: float | None) -> str:
    if above is None or not below:
        return NOTHING
    return f"{figure(above / below)}×" if above < 1e6 * below else "over 1,000,000×"


def in_words(rates: Rates) -> dict[str, str]:
    values = asdict(rates)
    return {key: figure(values[key]) if key.endswith("10000") else percent(values[key]) for key in LABELS}
