"""How long commands take, from start to exit."""

import subprocess
import sys
import time
from pathlib import Path

from benchmarks import sites
from benchmarks.bench import SCENES, Bench, Table
from core.settings import Site


def timings(bench: Bench) -> Table:
    yield "command", "seconds", "rate"
    with sites.throwaway({}) as (site, database):
        yield "--help", f"{min(_seconds(site, '--help') for _ in range(3)):.2f}", ""
        for first, count in ((0, 20), (20, 2000)):
            folder = _linked(site.folder / f"{count} photos", [each.photos[0] for each in bench.people[first:][:count]])
            seconds = _seconds(site, "watchlist", "import", folder, "--reason", "Benchmark")
            yield f"watchlist import, {count:,} photos", f"{seconds:.1f}", f"{count / seconds:.0f} photos a second"
        seconds = _seconds(site, "evaluate", folder, "--no-cache")
        yield f"evaluate, {count:,} photos", f"{seconds:.1f}", f"{count / seconds:.0f} photos a second"
        yield "scan, one photo", f"{_seconds(site, 'scan', bench.people[0].photos[0]):.1f}", ""
        for name in ("busy", "rush"):
            seconds = _seconds(site, "scan", bench.scene(name))
            yield f"scan, {name}", f"{seconds:.1f}", f"{SCENES[name].seconds / seconds:.1f}× real time"
        yield "watchlist list, 2,000 entries", f"{_seconds(site, 'watchlist', 'list'):.2f}", ""
        sites.add_made_up_entries(database, 98_000)
        yield "watchlist list, 100,000 entries", f"{_seconds(site, 'watchlist', 'list'):.2f}", ""


def _linked(folder: Path, photos: list[Path]) -> Path:
    folder.mkdir()
    for photo in photos:
        (folder / photo.name).symlink_to(photo)
    return folder


def _seconds(site: Site, *arguments: str | Path) -> float:
    began = time.perf_counter()
    command = [sys.executable, "-m", "checkpoint", "--site", site.folder, *arguments]
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if result.returncode and "Imported" not in result.stdout:  # some photos are always refused
        raise SystemExit(result.stderr)
    return time.perf_counter() - began
