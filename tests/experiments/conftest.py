import sys

import pytest

from fortress_experiments.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder. Gives its exit status, or its error."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["fortress", *map(str, arguments)])
        with pytest.raises(SystemExit) as leaving:
            main()
        return leaving.value.code

    return command
