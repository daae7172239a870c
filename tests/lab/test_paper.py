import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from checkpoint.cli import app
from core import CheckpointError
from core.faces.photos import read_photo
from lab.paper import naming, splits
from lab.paper.conditions import TREATMENTS, conditions
from lab.paper.experiments import change
from lab.paper.published import FIGURES, set_named_in
from tests.support.programs import checkpoint, json_lines


def paper(*arguments, **options):
    """In this process, which saves loading the libraries each time."""
    return CliRunner().invoke(app, ["paper", *map(str, arguments)], **options)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, people):
    """Four people with three photos each, and a fourth with no face."""
    folder = tmp_path_factory.mktemp("paper") / "orl"
    for number, person in enumerate(people[:4]):
        (own := folder / f"s{number + 8}").mkdir(parents=True)
        for photo in person.photos[:3]:
            shutil.copy(photo, own)
        Image.new("L", (92, 112), 128).save(own / "blank.png")
    (folder / "s8" / "broken.jpg").write_text("not a photo")
    return folder


def test_both_methods_run_every_condition(folder, tmp_path):
    result = checkpoint("paper", folder, "--json", "--splits", 30, "--tuned-on", 2, "--report", tmp_path / "r.html")
    lines = json_lines(result)
    rows = {(row["method"], row["condition"]): row for row in lines}
    assert len(rows) == len(lines)
    assert lines[0]["condition"] == "original"
    assert all(0 <= row["low"] <= row["accuracy"] <= row["high"] <= 1 for row in lines)
    assert result.stderr.count("broken.jpg") == 1
    for method in ("gabor", "sface"):
        assert {(method, condition) for condition in FIGURES} <= rows.keys()
        original, detected = rows[method, "original"], rows[method, "detected"]
        assert (original["faces_found"], original["published"]) == (12, 0.725)
        assert original["accuracy"] < 0.85 < detected["accuracy"]  # a probe with no face counts as wrong
        assert detected["change"]["value"] == pytest.approx(detected["accuracy"] - original["accuracy"])
        assert rows[method, "png"]["change"] == {"value": 0, "low": 0, "high": 0}
        assert detected["held_out"]["value"] > 0.8
    assert rows["gabor", "no-hog"]["change"]["value"] < 0
    assert {("gabor", part) for part in ("no-gabor", "no-1dlbp", "plain-chain", "with-whitening")} <= rows.keys()
    assert (tmp_path / "r.html").read_text().count("<svg") == 9


def test_the_plain_chain_prints_tables_and_needs_no_models(folder, tmp_path):
    options = "--plain", "--quick", "--method", "gabor", "--splits", 5
    output = paper(folder, *options, env={"CHECKPOINT_MODELS": str(tmp_path)}).stdout
    original = next(line for line in output.splitlines() if line.startswith("gabor   original"))
    assert "72.5" in original
    assert "●" in original
    assert "with-centring" in output
    assert "no-mirroring" not in output


@pytest.mark.parametrize("options", [[], ["--plain"]])
def test_the_steps_are_drawn(people, tmp_path, options):
    assert paper(people[0].photos[0], "--draw", tmp_path / "steps.png", *options).exit_code == 0
    sheet = read_photo(tmp_path / "steps.png")
    assert all(panel[70:].std() > 10 for row in np.array_split(sheet, 2) for panel in np.array_split(row, 4, axis=1))


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["nowhere"], 1, "no folder at nowhere"),
        ([".", "--enrolled", "9"], 1, "10 photos or more"),
        (["s8/blank.png"], 2, "add --draw"),
        (["s8/blank.png", "--draw", "out.png"], 1, "finds no face"),
        (["s8/blank.png", "--draw", "s8/blank.png"], 2, "overwrite"),
        ([".", "--report", "nowhere/r.html"], 2, "no folder at nowhere"),
    ],
)
def test_bad_input_is_refused_with_the_cause(folder, monkeypatch, arguments, status, cause):
    monkeypatch.chdir(folder)
    result = paper(*arguments)
    assert (result.exit_code, isinstance(result.exception, CheckpointError)) == (status, status == 1)
    assert cause in result.stderr + str(result.exception)


def test_people_and_splits_follow_the_seed(folder):
    people = splits.choose_people(folder, 40, 2, seed=0)
    assert [person.name for person in people] == ["s8", "s9", "s10", "s11"]
    assert splits.choose_people(folder, 2, 2, seed=0)[0].name == "s8"  # has the most photos
    assert (
        splits.shuffles(people, 3, seed=1) == splits.shuffles(people, 3, seed=1) != splits.shuffles(people, 3, seed=2)
    )


def test_a_probe_is_never_enrolled_and_only_so_many_photos_are():
    east, north = np.eye(2)
    vectors = {"a1": east, "a2": north, "a3": east, "b1": east * 0.9, "b2": east * 0.9, "c1": north, "d2": -east}
    split = [["a1", "a2", "a3"], ["b1", "b2"], ["c1"], ["no face", "d2"]]
    np.testing.assert_equal(splits.named_rightly(split, vectors, 1, naming.nearest), [0, 1, np.nan, 0])
    np.testing.assert_equal(splits.named_rightly(split, vectors, 2, naming.nearest), [1, 0, np.nan, 0])


def test_whitening_sees_past_what_varies_in_everyone():
    random = np.random.default_rng(0)
    people, light = np.arange(60) % 20, random.normal(size=100)
    photos = random.normal(size=(20, 100))[people] + 4 * random.normal(size=(60, 1)) * light
    right = {
        rule: (rule(people[:40], photos[:40], photos[40:]) == people[40:]).mean()
        for rule in (naming.nearest, naming.whitened)
    }
    assert right[naming.nearest] < 0.5 < 0.9 < right[naming.whitened]


def test_a_change_in_one_person_is_not_significant_however_many_splits_show_it():
    before, one, half = np.zeros((3, 1000, 40))
    one[:, 0] = half[:, :20] = 1
    assert change(one, before).low == 0
    assert 0.3 < change(half, before).low < change(half, before).value == 0.5


def test_treatments_do_what_their_names_say(people):
    pixels = read_photo(people[0].photos[0])
    assert [np.array_equal(TREATMENTS[name](pixels), pixels) for name in ("jpg", "png", "bmp")] == [False, True, True]
    assert TREATMENTS["height-91"](pixels).shape == (91, 75, 3)
    assert [each.name for each in conditions(quick=False)] == list(FIGURES)


@pytest.mark.parametrize(("path", "name"), [("/a/ORL_faces", "orl"), ("/lfw/people", "lfw"), ("/my/world", None)])
def test_a_folders_name_picks_the_published_figures(path, name):
    assert set_named_in(Path(path)) == name
