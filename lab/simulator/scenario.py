"""The simulator's settings. Scores here are on its own scale, never a setting of the matcher."""

from dataclasses import dataclass

from core import CheckpointError

SCORES = (-1, 2)
SHARES = (0, 1)
SPREADS = (0.0001, 1)
LIMITS = {
    "threshold": SCORES,
    "gap": (0.1, 10),
    "impostor_mean": SCORES,
    "impostor_sd": SPREADS,
    "genuine_mean": SCORES,
    "genuine_sd": SPREADS,
    "prevalence": SHARES,
    "group_b_share": SHARES,
    "review_catch": SHARES,
    "list_size": (1, 1_000_000_000),
}


class OutOfRangeError(CheckpointError):
    def __init__(self, setting: str, value: float) -> None:
        low, high = LIMITS[setting]
        self.setting, self.cause = setting, f"must be from {low:,} to {high:,}, not {value}"
        super().__init__(f"{setting} {self.cause}")


@dataclass(frozen=True)
class Scenario:
    threshold: float = 0.86
    gap: float = 1.6
    """Group B's strangers' spread ÷ group A's."""
    impostor_mean: float = 0.6
    impostor_sd: float = 0.07
    genuine_mean: float = 0.92
    genuine_sd: float = 0.05
    prevalence: float = 0.01
    """The share of the crowd that is listed."""
    group_b_share: float = 0.5
    review: bool = True
    review_catch: float = 0.9
    list_size: int = 1

    def __post_init__(self) -> None:
        for setting, (low, high) in LIMITS.items():
            if not low <= (value := getattr(self, setting)) <= high:
                raise OutOfRangeError(setting, value)

    @property
    def caught(self) -> float:
        """The share of false flags that never become stops."""
        return self.review_catch if self.review else 0
