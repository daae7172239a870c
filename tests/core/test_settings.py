import pytest

from core import CheckpointError
from core.settings import Site, parse_settings


def test_the_environment_overrides_single_keys(monkeypatch):
    monkeypatch.setenv("CHECKPOINT_MATCHER__BUDGET", "100")
    monkeypatch.setenv("CHECKPOINT_CAMERAS__DOOR__PASSWORD", "1234")
    settings = parse_settings({"matcher": {"budget": 5, "threshold": 0.5}, "cameras": {"door": {"source": 0}}})
    assert (settings.matcher.budget, settings.matcher.threshold) == (100, 0.5)
    assert (settings.cameras["door"].source, settings.cameras["door"].password.get_secret_value()) == ("0", "1234")
    assert "1234" not in repr(settings)


def test_the_defaults_are_the_safe_ones():
    settings = parse_settings({})
    assert (settings.matcher.budget, settings.review.verdicts) == (10, 2)
    assert settings.review.host == settings.metrics.host == "127.0.0.1"


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"matcher": {"buget": 1}}, "matcher.buget (the nearest is budget)"),
        ({"verdicts": 2}, "it belongs under [review]"),
        ({"camera": {}}, "the nearest is cameras"),
        ({"cameras": {"door": {"source": "0", "pasword": "hunter2"}}}, "the nearest is password"),
        ({"review": {"verdicts": 0}}, "review.verdicts: input should be greater than or equal to 1"),
        ({"matcher": {"budget": float("nan")}}, "matcher.budget"),
        ({"actions": {"webhook": "ftp://hunter2"}}, "actions.webhook"),
    ],
)
def test_a_wrong_setting_is_named_and_its_value_is_not(values, words):
    with pytest.raises(CheckpointError) as caught:
        parse_settings(values)
    assert words in str(caught.value)
    assert "hunter2" not in str(caught.value)


def test_a_broken_file_is_named_with_its_line(tmp_path):
    (tmp_path / "checkpoint.toml").write_text("[matcher]\nbudget = ten\n")
    with pytest.raises(CheckpointError, match=r"checkpoint\.toml.*line 2"):
        Site.open(tmp_path)


def test_a_variable_reaches_any_camera_and_gives_a_list(monkeypatch):
    monkeypatch.setenv("CHECKPOINT_CAMERAS__FRONT_DOOR__PASSWORD", "1234")
    monkeypatch.setenv("CHECKPOINT_REVIEW__NOTIFY", "json://a json://b")
    settings = parse_settings({"cameras": {"Front-door": {"source": 0}}})
    assert [(name, each.password.get_secret_value()) for name, each in settings.cameras.items()] == [
        ("Front-door", "1234")
    ]
    assert [each.get_secret_value() for each in settings.review.notify] == ["json://a", "json://b"]


@pytest.mark.parametrize("variable", ["CHECKPOINT_MATCHER_BUDGET", "CHECKPOINT_MACHER__BUDGET"])
def test_a_misspelt_variable_is_not_passed_over(variable, monkeypatch):
    monkeypatch.setenv(variable, "100")
    with pytest.raises(CheckpointError, match="the nearest is CHECKPOINT_MATCHER__BUDGET"):
        parse_settings({})
