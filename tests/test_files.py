import errno
import os
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from fortress_env import FortressError
from fortress_env.files import check_outputs, check_writable, replacing, scratch_folder, set_aside, write_file


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("file").write_text("older")


def contents():
    return {path.name: path.is_file() and path.read_text() for path in Path().iterdir()}


def refuse(*arguments):
    raise OSError(errno.EPERM, "Operation not permitted")


@pytest.mark.parametrize("has_links", [True, False])
def test_each_earlier_file_is_kept(has_links, monkeypatch):
    if not has_links:
        monkeypatch.setattr(os, "link", refuse)
    write_file(Path("file"), b"second")
    write_file(Path("file"), b"third")
    write_file(Path("file"), b"fourth", keep_older=False)
    set_aside(Path("file"))
    assert contents() == {"file.1.bak": "older", "file.2.bak": "second", "file.3.bak": "fourth"}


@pytest.mark.parametrize(
    ("error", "raised"),
    [(KeyboardInterrupt, KeyboardInterrupt), (OSError(errno.ENOSPC, "Full"), FortressError)],
)
def test_a_write_that_stops_changes_nothing(error, raised):
    def write_half():
        with replacing(Path("file")) as scratch:
            scratch.write_text("ne")
            raise error

    with pytest.raises(raised):
        write_half()
    assert contents() == {"file": "older"}


def test_the_name_holds_a_whole_file_until_the_new_one_arrives(monkeypatch):
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(FortressError, match="cannot write file"):
        write_file(Path("file"), b"new")
    assert Path("file").read_text() == "older"


def test_a_link_stays_a_link_and_a_private_file_private():
    os.symlink("file", "link")
    os.chmod("file", 0o600)
    write_file(Path("link"), b"new")
    assert contents() == {"link": "new", "file": "new", "file.1.bak": "older"}
    assert (os.readlink("link"), stat.S_IMODE(os.stat("file").st_mode)) == ("file", 0o600)


def test_a_pipe_is_written_to_and_never_replaced():
    os.mkfifo(pipe := Path("pipe"))
    check_outputs(pipe)
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(pipe.read_bytes)
        write_file(pipe, b"new")
    assert (reading.result(), pipe.is_fifo()) == (b"new", True)
    with pytest.raises(FortressError, match="not a plain file"):
        check_writable(pipe)


@pytest.mark.parametrize(
    ("one", "other"),
    [("new", "new"), ("new", "here/new"), ("new", "dangling"), ("file", "hard")],
)
def test_one_place_under_two_names_is_refused(one, other):
    os.symlink(".", "here")
    os.symlink("new", "dangling")
    os.link("file", "hard")
    check_outputs(Path(one), None, Path("another"))
    with pytest.raises(FortressError, match="same place"):
        check_outputs(Path(one), None, Path(other))
    with pytest.raises(FortressError, match="same place"):
        check_outputs(Path(other), inputs=[Path(one)])


def test_an_output_may_lie_inside_an_input_but_not_inside_another_output():
    check_outputs(Path("new"), inputs=[Path()])
    with pytest.raises(FortressError, match="same place"):
        check_outputs(Path("new"), Path("new/inside"))


def test_a_name_that_is_too_long_for_the_file_or_its_backup_fails_the_check():
    longest = Path("x" * os.pathconf(".", "PC_NAME_MAX"))
    check_outputs(longest)
    longest.write_text("older")
    for path in (longest, Path(f"{longest}x")):
        with pytest.raises(FortressError, match="too long"):
            check_outputs(path)


def test_only_abandoned_scratch_folders_are_removed():
    for name, held in {".fortress-dead": ".fortress-dead.lock", ".fortress-notes": "mine"}.items():
        Path(name).mkdir()
        Path(name, held).touch()
    with scratch_folder(Path()) as live:
        write_file(Path("new"), b"new")
        assert set(contents()) == {"file", "new", ".fortress-notes", live.name}
    assert set(contents()) == {"file", "new", ".fortress-notes"}


def test_a_name_cannot_steer_the_terminal(capsys):
    for _ in range(2):
        write_file(Path("a\x1b[2J"), b"new")
    assert capsys.readouterr().err == "fortress: the earlier a?[2J is now a?[2J.1.bak\n"
