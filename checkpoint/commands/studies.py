"""Understanding the system before trusting it."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from checkpoint.commands.options import group
from lab.simulator.scenario import OutOfRangeError, Scenario

app = group()
USUAL = Scenario()


@app.command()
def simulate(
    threshold: Annotated[float, typer.Option(help="On the simulator's own scale.")] = USUAL.threshold,
    gap: Annotated[float, typer.Option(help="Group B's strangers' spread ÷ group A's.")] = USUAL.gap,
    impostor_mean: Annotated[float, typer.Option(help="Strangers' mean score.")] = USUAL.impostor_mean,
    impostor_sd: Annotated[float, typer.Option(help="Its spread in group A.")] = USUAL.impostor_sd,
    genuine_mean: Annotated[float, typer.Option(help="Listed people's mean score.")] = USUAL.genuine_mean,
    genuine_sd: Annotated[float, typer.Option(help="Its spread.")] = USUAL.genuine_sd,
    prevalence: Annotated[float, typer.Option(help="The share of the crowd that is listed.")] = USUAL.prevalence,
    group_b_share: Annotated[float, typer.Option(help="Group B's share of the crowd.")] = USUAL.group_b_share,
    review: Annotated[bool, typer.Option(help="Whether people review flags.")] = USUAL.review,
    review_catch: Annotated[float, typer.Option(help="The share of false flags caught.")] = USUAL.review_catch,
    list_size: Annotated[int, typer.Option(help="Entries on the watchlist.")] = USUAL.list_size,
    samples: Annotated[int | None, typer.Option(min=1, max=10**10, help="Also draw this many people.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="For --samples.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    serve: Annotated[bool, typer.Option("--serve", help="Serve the page on this machine.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="For --serve; 0 takes any free one.")] = 8086,
    scores: Annotated[Path | None, typer.Option(metavar="FILE", help="For --serve: a result of `evaluate`.")] = None,
) -> None:
    """Work out what a threshold does to two groups in a crowd. Needs no site or models."""
    try:
        scenario = Scenario(
            threshold=threshold,
            gap=gap,
            impostor_mean=impostor_mean,
            impostor_sd=impostor_sd,
            genuine_mean=genuine_mean,
            genuine_sd=genuine_sd,
            prevalence=prevalence,
            group_b_share=group_b_share,
            review=review,
            review_catch=review_catch,
            list_size=list_size,
        )
    except OutOfRangeError as error:
        raise typer.BadParameter(f"it {error.cause}", param_hint=f"--{error.setting.replace('_', '-')}") from None
    if serve and (as_json or samples):
        raise typer.BadParameter("it cannot be used with --json or --samples", param_hint="--serve")
    if scores and not serve:
        raise typer.BadParameter("it needs --serve", param_hint="--scores")
    if serve:
        _serve(scenario, scores, port)
    else:
        _print_rates(scenario, samples, seed, as_json)


def _serve(scenario: Scenario, scores: Path | None, port: int) -> None:
    from contextlib import suppress
    from urllib.parse import urlencode

    from lab.simulator.measured import read_evaluation
    from lab.simulator.server import serve

    settings = {key: str(value).lower() for key, value in asdict(scenario).items() if value != getattr(USUAL, key)}
    if scores:
        read_evaluation(scores)  # a bad file is refused here, not in the browser
        settings["scores"] = scores.stem
    query = f"?{urlencode(settings)}" if settings else ""
    with suppress(KeyboardInterrupt):
        serve(scores, port, lambda url: print(f"The simulator is at {url}{query} (Ctrl-C stops it)", flush=True))


def _print_rates(scenario: Scenario, samples: int | None, seed: int, as_json: bool) -> None:
    from checkpoint.terminal import print_json, print_table, progress
    from lab.simulator import model, monte_carlo, wording

    exact = model.rates(model.gaussian_crowd(scenario), scenario)
    result, columns = asdict(exact), {"formula": wording.in_words(exact)}
    if samples:
        with progress("Drawing people", samples) as update:
            drawn = monte_carlo.sample(scenario, samples, seed, update)
        result["monte_carlo"], columns[f"{samples:,} drawn"] = asdict(drawn), wording.in_words(drawn)
    if as_json:
        print_json(result)
    else:
        rows = [(label, *(texts[key] for texts in columns.values())) for key, label in wording.LABELS.items()]
        print_table(("", *columns), rows)
