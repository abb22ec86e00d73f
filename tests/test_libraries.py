"""What the declared requirements promise. `make test` also runs this with the oldest releases allowed."""

import tomllib
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from typer.testing import CliRunner

from fortress_env.errors import MissingExtraError, import_extra
from fortress_experiments.cli import app
from tests.helpers import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


@pytest.mark.parametrize("command", ["deal", "export", "train"])
def test_typer_asks_for_a_required_argument(command):
    result = CliRunner().invoke(app, [command])
    assert (result.exit_code, "Missing argument" in result.output) == (2, True)


@pytest.mark.parametrize("command", [each.callback.__name__ for each in app.registered_commands])
def test_typer_shows_each_commands_help(command):
    result = CliRunner().invoke(app, [command, "--help"])
    assert (result.exit_code, "Usage:" in result.output) == (0, True)


def test_no_feature_holds_pillow_back():
    extras = [
        line for name, lines in PROJECT["optional-dependencies"].items() if name != "dev" for line in lines
    ]
    wanted = [Requirement(line) for line in PROJECT["dependencies"] + extras]
    theirs = [Requirement(line) for each in wanted for line in metadata.requires(each.name) or ()]
    limits = [
        each.specifier
        for each in wanted + theirs
        if each.name.lower() == "pillow" and (not each.marker or each.marker.evaluate({"extra": ""}))
    ]
    assert {"12.0.0" in limit for limit in limits} == {True}


def test_a_missing_extra_is_named_as_any_install_can_add_it():
    with pytest.raises(
        MissingExtraError, match=rf'needs absent: run pip install "{PROJECT["name"]}\[video\]"$'
    ):
        import_extra("absent", "video")
