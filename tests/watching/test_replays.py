import json

import numpy as np
import pytest
from PIL import Image, ImageSequence

import fortress_env
from fortress_env import Budget, FortressError, IllegalActionError, Verdict
from fortress_env.render.image import draw_image
from fortress_experiments import evaluate
from fortress_experiments.screens import picking
from fortress_experiments.watching import gif, load_replay, replay_actions, watch
from fortress_experiments.watching import replay as replay_module
from fortress_experiments.watching.choices import choice_at
from fortress_experiments.watching.review import review
from tests.helpers import every_game, make, random_legal, read_jsonl
from tests.watching.episodes import LOSING_MOVE, LOSS, WIN, WON_AS_DEALT, Choosing, Scripted


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    path = tmp_path_factory.mktemp("results") / "results.jsonl"
    evaluate(["random", "heuristic"], "1-20", out=path, progress=False)
    return path


def test_watching_shows_the_episodes_and_blunders_that_evaluate_found(results):
    for number, line in enumerate(read_jsonl(results), 1):
        played, loaded = watch(line["agent"], line["deal"]), load_replay(results, number)
        assert played.recording.actions == loaded.recording.actions == line["actions"]
        assert played.recording.ending == loaded.recording.ending == line["outcome"]
        assert played.review.losing_move == (None if line["blunder"] is None else line["blunder"] + 1)
        assert played.review.verdicts == fortress_env.solve_many(played.recording.positions).verdicts


def test_a_review_out_of_budget_claims_only_what_it_proved():
    recording = watch("random", 1, game="streets-and-alleys").recording
    verdicts = review(recording, Budget(positions=1)).verdicts
    truth = fortress_env.solve_many(recording.positions).verdicts
    assert verdicts[-1] is not Verdict.WINNABLE
    assert all(said in (true, Verdict.UNKNOWN) for said, true in zip(verdicts, truth, strict=True))


@pytest.mark.parametrize(("actions", "shared"), [(LOSS, LOSING_MOVE - 1), (WIN[:5], 5)])
def test_the_solver_takes_over_at_the_last_winnable_position(actions, shared):
    rescue = replay_actions(actions, 2).playback().rescue.recording
    assert rescue.actions[:shared] == actions[:shared]
    assert rescue.positions[-1].cards_up == 52


@every_game
def test_with_no_deal_a_winnable_one_is_picked(game):
    assert watch("solver", game=game).recording.ending == "won"


def test_a_seed_gives_the_deal_of_reset():
    assert watch("random", seed=7).recording.deal == fortress_env.seed_deals([7])[0]


def test_an_agents_explanations_are_kept_by_step():
    odds = watch(Scripted(WIN[:3]), 2).recording.odds
    assert sorted(odds) == [0, 2, 3]
    assert odds[2] == [("the best move", 0.75), ("other 3", 0.25)]


def test_a_line_is_chosen_by_what_it_holds(results):
    chosen = load_replay(results, deal="13", agent="heuristic").recording
    assert (chosen.deal, chosen.player) == (13, "heuristic")
    assert load_replay(results, outcome="won").recording.ending == "won"
    with pytest.raises(FortressError, match=r"no episode with line 41 \(its lines are 1 to 40\)"):
        load_replay(results, 41)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ({"deal": 1}, "a game and a list"),
        ({"game": ["x"], "deal": 1, "actions": []}, "a game is a text"),
        ({"game": "fortress", "deal": None, "actions": []}, "a deal or a board"),
        ({"game": "fortress", "deal": None, "board": 7, "actions": []}, "a board is text"),
        ({"game": "fortress", "deal": 1.5, "actions": []}, "a deal is a number"),
        ({"game": "fortress", "deal": 1, "actions": [101]}, "an action is a whole number"),
        ({"game": "fortress", "deal": 1, "actions": ["7"]}, "an action is a whole number"),
        ({"game": "fortress", "deal": 2, "actions": [2], "outcome": "won"}, "no win: action 2 at index 0"),
        (
            {"game": "fortress", "deal": 2, "actions": WIN[:1], "verdict": "winnable"},
            "no win: cards are left",
        ),
        ({"game": "fortress", "deal": 1, "actions": [0] * 501}, "at most 500"),
    ],
)
def test_a_bad_line_is_named(line, cause, tmp_path):
    (tmp_path / "bad").write_text(json.dumps(line))
    with pytest.raises(FortressError, match=f"line 1: .*{cause}"):
        load_replay(tmp_path / "bad")


@every_game
def test_assisted_actions_are_refused_at_the_first_illegal_one(game):
    assisted, plain = make(game, **fortress_env.ALL_ASSISTS), make(game)
    masks = [env.reset(options={"deal": 2})[1]["action_mask"] for env in (assisted, plain)]
    actions, chance = [], np.random.default_rng(0)
    while not actions or masks[1][actions[-1]]:
        if actions:
            *_, ended, _, info = assisted.step(actions[-1])
            masks = [info["action_mask"], plain.step(actions[-1])[4]["action_mask"]]
            if ended or len(actions) > 60:
                masks, actions = (
                    [env.reset(options={"deal": 2})[1]["action_mask"] for env in (assisted, plain)],
                    [],
                )
        actions.append(int(random_legal(masks[0], chance)))
    with pytest.raises(
        IllegalActionError, match=f"action {actions[-1]} at index {len(actions) - 1} .*assists"
    ):
        replay_actions([*actions, 0, 0], 2, game=game)


@pytest.mark.parametrize(
    ("actions", "cause"),
    [([*WIN, 0], "already won"), ([100], "cannot be conceded"), ([2], "10♥ cannot go on")],
)
def test_an_illegal_action_names_its_cause(actions, cause):
    with pytest.raises(IllegalActionError, match=f"index {len(actions) - 1} .*{cause}"):
        replay_actions(actions, 2)


def test_an_episode_with_illegal_actions_shows_them(tmp_path):
    actions = [2, 2, WIN[0]]
    (tmp_path / "saved").write_text(json.dumps({"game": "fortress", "deal": 2, "actions": actions}))
    for replay in (
        watch(Scripted(actions), 2),
        load_replay(tmp_path / "saved"),
        replay_actions(actions, 2, on_illegal="ignore"),
    ):
        scenes = replay.playback().played.scenes
        assert "after 3 moves, 2 of them illegal" in str(replay)
        assert scenes[1].caption.startswith("illegal: 10♥ cannot go on")
        assert [scene.caption_tone for scene in scenes] == ["plain", "bad", "bad", "plain"]


def test_the_solvers_line_says_whose_moves_it_shows():
    scenes = watch(Scripted(LOSS), 2).playback().rescue.scenes
    assert {scene.title for scene in scenes} == {f"Fortress · deal 2 · solver's line from move {LOSING_MOVE}"}
    shared = [step for step, scene in enumerate(scenes) if scene.caption.endswith("(as played)")]
    assert shared == list(range(1, LOSING_MOVE))


def test_a_plain_pair_is_taken_if_it_names_the_move_played():
    words = fortress_env.describe_action(fortress_env.deal(2), WIN[0])
    for name in (words, np.int64(WIN[0])):
        odds = watch(Scripted(WIN[:1], words=name), 2).recording.odds[0]
        assert [(each[0], each.taken) for each in odds] == [(words, True), ("other 1", False)]


def test_moves_without_a_choice_are_explained():
    story = watch(Choosing(WIN[:4], [1]), 2).playback().played
    before, made, carried, _, end = (choice_at(story, step) for step in range(5))
    assert ("safely go up" in before.note, before.listed) == (True, ())
    assert (made.made_at, carried.made_at, carried.listed) == (None, 1, made.listed)
    assert story.scenes[3].caption in carried.note
    assert (end.title, end.listed) == ("No more choices", ())
    silent = choice_at(watch(Scripted(WIN[:3]), 2).playback().played, 1)
    assert (silent.note, silent.listed) == ("The agent gave no probabilities for this move.", ())


def test_the_policys_figures_are_listed_before_its_penalties():
    pytest.importorskip("torch")
    replay = watch("policy", 617, game="freecell")
    for step in replay.recording.odds.keys() - {replay.review.losing_move}:
        odds, listed = replay.recording.odds[step], choice_at(replay.playback().played, step).listed
        (taken,) = (each for each in listed if each.taken)
        assert list(listed[:5]) == odds[:5]
        assert taken[1] == odds[0][1] or odds[0].penalty > taken.penalty


def gif_frames(path):
    with Image.open(path) as image:
        return [np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(image)]


def test_a_gif_shows_every_position_as_drawn(tmp_path):
    replay = replay_actions(LOSS, 2)
    replay.save(tmp_path / "loss.gif")
    scenes, frames = replay.playback().played.scenes, gif_frames(tmp_path / "loss.gif")
    for scene, frame in zip(scenes, frames[::5], strict=True):
        error = np.abs(draw_image(scene).astype(int) - frame)
        assert error.mean() < 3
        assert error.max() < 64


def test_a_whole_win_is_a_small_gif(tmp_path):
    replay_actions(WIN, 2).save(tmp_path / "win.gif")
    assert (tmp_path / "win.gif").stat().st_size < 3_000_000
    with Image.open(tmp_path / "win.gif") as image:
        assert (image.n_frames, image.info["loop"]) == (1 + 5 * len(WIN), 0)


def test_a_gif_gives_up_smoothness_to_stay_small(tmp_path, monkeypatch):
    replay = replay_actions(WIN[:8], 2)
    replay.save(tmp_path / "smooth.gif")
    monkeypatch.setattr(gif, "MOST_BYTES", (tmp_path / "smooth.gif").stat().st_size - 1)
    replay.save(tmp_path / "small.gif")
    assert len(gif_frames(tmp_path / "small.gif")) == 1 + 4 * 8


def test_an_mp4_ends_on_the_last_position(tmp_path):
    import imageio_ffmpeg

    replay = replay_actions(WIN[:2], 2)
    replay.save(tmp_path / "-odd: name.MP4", speed=25)
    about, *frames = imageio_ffmpeg.read_frames(str(tmp_path / "-odd: name.MP4"))
    assert (about["codec"], about["size"]) == ("h264", (896, 672))
    drawn = draw_image(replay.playback().played.scenes[-1]).astype(int)
    assert np.abs(np.frombuffer(frames[-1], np.uint8) - drawn.ravel()).mean() < 4


def test_an_earlier_file_is_kept_even_when_writing_fails(tmp_path, monkeypatch):
    def fail(story, path, speed):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    replay, path = replay_actions([], 2), tmp_path / "out.gif"
    path.write_text("precious")
    with monkeypatch.context() as patch:
        patch.setattr(replay_module, "write_gif", fail)
        with pytest.raises(FortressError, match=r"out\.gif: No space"):
            replay.save(path)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("out.gif", "precious")]
    replay.save(path)
    assert (tmp_path / "out.gif.1.bak").read_text() == "precious"
    assert len(gif_frames(path)) == 1


def test_games_in_a_file_are_matched_by_their_rules(tmp_path):
    texts = [
        None,
        "no such game",
        "freecell",
        "Fortress: cells=2, dealt_cells=2",
        "fortress:ranks=5,columns=4",
    ]
    lines = [json.dumps({"game": text, "deal": deal, "actions": []}) for deal, text in enumerate(texts)]
    (tmp_path / "saved").write_text("\n".join(lines))
    for deal, game in enumerate(
        ["bakers-game:building=other-colour-down", "bastion", "fortress-4x4:ranks=5"], 2
    ):
        assert load_replay(tmp_path / "saved", game=game).recording.start == fortress_env.deal(deal, game)
    with pytest.raises(FortressError, match="no episode with game ten-by-one "):
        load_replay(tmp_path / "saved", game="fortress:cells=1")


def test_no_deal_is_sought_under_rules_that_almost_never_win():
    with pytest.raises(FortressError, match="too seldom winnable"):
        watch("solver", game="fortress:columns=5,empty=kings,building=suit-down")


def test_a_deal_that_is_won_as_it_is_dealt_is_shown_but_not_picked(tmp_path, monkeypatch):
    deal, game = WON_AS_DEALT
    replay = watch("solver", deal, game=game)
    assert str(replay).endswith("Won from the start.")
    assert "concede" not in replay.html()
    replay.save(tmp_path / "won.gif")
    assert Image.open(tmp_path / "won.gif").size == (896, 672)
    monkeypatch.setattr(picking, "_NUMBERS", [deal])
    with pytest.raises(FortressError, match="no deal"):
        watch("solver", game=game)
