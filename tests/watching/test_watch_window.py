import numpy as np
import pygame
import pytest

from fortress_experiments.watching import replay_actions
from fortress_experiments.watching.replay_window import TRACK_LEFT, TRACK_RIGHT, TRACK_Y, ReplayWindow
from tests.screens import User, unseen_display
from tests.watching.episodes import LOSING_MOVE, LOSS, WIN


@pytest.fixture
def watching():
    def watching(actions):
        playback = replay_actions(actions, 2).playback(speed=2)
        return User(ReplayWindow(playback)), playback

    with unseen_display():
        yield watching


def test_it_plays_pauses_and_changes_speed(watching):
    user, playback = watching(WIN)
    user.window.tick(2)
    user.window.tick(0.05)
    assert (playback.step, playback.scene().lifted is not None) == (1, True)
    user.press("space")
    user.window.tick(9)
    assert (playback.step, playback.scene().lifted) == (1, None)
    user.click_button("Play")
    user.window.tick(0)
    user.window.tick(0.4)
    assert playback.step == 2
    user.press("up")
    user.window.tick(0)
    assert (playback.speed, playback.step) == (3, 3)


def test_stepping_back_restores_the_picture(watching):
    user, playback = watching(WIN)
    user.press("space", "left")
    start = user.sees()
    user.press("right", "right")
    assert playback.step == 2
    assert not np.array_equal(user.sees(), start)
    user.press("left", "left")
    assert np.array_equal(user.sees(), start)


def test_the_timeline_can_be_dragged(watching):
    user, playback = watching(WIN)
    user.drag((TRACK_LEFT, TRACK_Y), (TRACK_RIGHT + 50, 100))
    assert (playback.step, playback.playing) == (len(WIN), False)
    user.mouse(pygame.MOUSEMOTION, (TRACK_LEFT, TRACK_Y))
    assert playback.step == len(WIN)


def test_the_losing_move_and_the_solvers_line(watching):
    user, playback = watching(LOSS)
    user.click_button("Losing move")
    assert playback.step == LOSING_MOVE
    user.press("s")
    assert playback.step == LOSING_MOVE - 1
    user.press("end")
    assert playback.scene().ending == "won"


def test_closing_ends_the_loop(watching):
    user, _ = watching([])
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    user.window.run()
    assert not pygame.display.get_init()
