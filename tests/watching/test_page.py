import io
import shutil

import numpy as np
import pytest
from PIL import Image

import fortress_env
from fortress_env.cards import card_name
from fortress_env.render import layout
from fortress_experiments.watching import replay_actions, watch
from tests.watching.episodes import LOSING_MOVE, LOSS, WIN, Choosing, Scripted

BROWSERS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]  # the quickest first
MARKUP = "</script></title><img src=x onerror=\"document.title='ran'\"><!--$style &amp;"
DESKTOP, PHONE, SIDEWAYS = (1280, 800), (360, 740), (740, 360)
both_widths = pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
every_size = pytest.mark.parametrize("size", [DESKTOP, PHONE, SIDEWAYS, (568, 320), (800, 600)], ids=str)


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        pytest.skip("there is no chromium on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


def new_tab(browser):
    return browser.new_page(reduced_motion="reduce", offline=True)


@pytest.fixture(scope="module")
def shared_tab(browser):
    """Opening a tab takes longer than most tests."""
    return new_tab(browser)


@pytest.fixture
def visit(shared_tab, tmp_path):
    """Opens a page, which must then make no request and log no error."""
    trouble, opened, watched = [], [], set()
    listeners = {
        "pageerror": lambda error: trouble.append(error),
        "console": lambda message: trouble.append(message.text),
        "request": lambda sent: sent.url.startswith((opened[-1], "data:")) or trouble.append(sent),
    }

    def visit(text, size=DESKTOP, page=shared_tab):
        path = tmp_path / f"page-{len(opened)}.html"
        path.write_text(text, "utf-8")
        opened.append(path.as_uri())
        page.set_viewport_size({"width": size[0], "height": size[1]})
        if page not in watched:
            watched.add(page)
            for event, listener in listeners.items():
                page.on(event, listener)
        page.goto(opened[-1])
        return page

    yield visit
    for page in watched:
        for event, listener in listeners.items():
            page.remove_listener(event, listener)
    assert trouble == []


def words(page, selector):
    return page.locator(selector).text_content().replace("\ufe0e", "")


def settle(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def boxes_of(page, selector):
    return page.locator(selector).evaluate_all(
        "all => all.map(each => each.getBoundingClientRect().toJSON())"
    )


def assert_shows(page, position):
    """Each card lies where the drawn frame has it, and each top card is on top."""
    boxes = boxes_of(page, ".card")
    spots = layout.card_spots(position)
    scale = boxes[0]["height"] / layout.CARD_HEIGHT
    seen = page.evaluate(
        "points => points.map(([x, y]) => document.elementFromPoint(x, y).closest('.card').title)",
        [[boxes[card]["x"] + 15 * scale, boxes[card]["y"] + 7 * scale] for card in spots],
    )
    for (card, spot), title in zip(spots.items(), seen, strict=True):
        assert (boxes[card]["x"] - boxes[0]["x"]) / scale == pytest.approx(spot.x - spots[0].x, abs=1)
        assert (boxes[card]["y"] - boxes[0]["y"]) / scale == pytest.approx(spot.y - spots[0].y, abs=1)
        assert title == card_name(layout.card_at(position, spot.x + 15, spot.y + 7))


@both_widths
def test_keys_scrubber_and_list_move_through_the_episode(visit, size):
    replay = replay_actions(WIN, 2)
    page, positions = visit(replay.html(), size), replay.recording.positions
    assert page.evaluate("document.documentElement.scrollWidth") <= size[0]
    assert page.locator("#switch").is_hidden()
    assert page.locator("#odds").is_hidden()
    for key in ["ArrowLeft", "ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft"]:
        page.keyboard.press(key)
    assert_shows(page, positions[2])
    assert words(page, "#caption") == fortress_env.describe_action(positions[1], WIN[1])
    page.locator("#scrubber").fill("60")
    page.keyboard.press("ArrowRight")
    assert_shows(page, positions[61])
    page.locator("#moves li").nth(30).click()
    assert words(page, "#progress").startswith("move 30 of")
    page.keyboard.press("End")
    assert words(page, "#plaque") == "Won!"


def test_it_plays_at_the_chosen_speed_and_pauses(visit, browser):
    page = visit(replay_actions(WIN, 2).html(speed=2), page=new_tab(browser))  # since its clock is replaced
    page.clock.install(time=0)
    page.clock.pause_at(60_000)
    page.keyboard.press("Space")
    page.clock.run_for(2100)
    assert words(page, "#progress").startswith("move 5 of")
    page.locator("#play").click()
    page.clock.run_for(2000)
    assert words(page, "#progress").startswith("move 5 of")
    page.locator("#speed").select_option("25")
    page.locator("#play").click()
    page.clock.run_for(10_000)
    assert (words(page, "#plaque"), words(page, "#play")) == ("Won!", "Play")


@both_widths
def test_the_losing_move_is_marked_and_the_solvers_line_offered(visit, size):
    replay = watch(Scripted(LOSS), 2)
    page = visit(replay.html(), size)
    assert page.locator("#odds li").all_text_contents() == ["the best move75%", "other 125%"]
    assert page.locator("#moves .losing").get_attribute("value") == str(LOSING_MOVE)
    page.locator("#losing").click()
    assert words(page, "#caption").endswith("this lost the game")
    assert words(page, "#verdict") == "Cannot be won"
    assert f"other {LOSING_MOVE}" in words(page, "#odds")
    page.locator("#switch").click()
    assert words(page, "#verdict") == "Can still be won"
    page.evaluate("scrollTo(0, 0)")
    assert_shows(page, replay.recording.positions[LOSING_MOVE - 1])
    page.keyboard.press("End")
    assert words(page, "#plaque") == "Won!"
    page.keyboard.press("s")
    assert page.locator("#moves li").count() == len(LOSS) + 1


@pytest.fixture(scope="module")
def chosen():
    """A loss by the second move of a choice."""
    return watch(Choosing(LOSS, [0, LOSING_MOVE - 2]), 2)


def test_the_agents_own_figures_are_shown_with_the_move_taken_and_penalties(visit, chosen):
    listed = visit(chosen.html()).locator("#odds li")
    assert [text.split(") ")[-1] for text in listed.all_text_contents()] == [
        *["penalty 416%"] * 5,
        "choice 1 ✓ taken4%",
    ]


def test_a_losing_move_inside_a_choice_is_named_with_the_board_that_was_weighed(visit, chosen):
    page = visit(chosen.html())
    page.keyboard.press("l")
    blamed = fortress_env.describe_action(chosen.recording.positions[LOSING_MOVE - 1], LOSS[LOSING_MOVE - 1])
    assert f"Move {LOSING_MOVE}, {blamed}, is part of the choice taken" in words(page, "#odds")
    assert words(page, "#odds .taken").startswith(f"choice {LOSING_MOVE - 1} ")
    page.locator("#odds button").click()
    assert_shows(page, chosen.recording.positions[LOSING_MOVE - 2])


def test_the_heading_says_whose_line_is_playing(visit, chosen):
    page = visit(chosen.html())
    page.keyboard.press("s")
    page.keyboard.press("End")
    assert page.title() == words(page, "h1") == f"Fortress · deal 2 · solver's line from move {LOSING_MOVE}"
    assert words(page, "#summary").startswith(
        f"After {LOSING_MOVE - 1} moves by Choosing, the solver wins in"
    )
    assert "lost the game" not in page.locator("body").inner_text()
    page.keyboard.press("s")
    assert f"{words(page, 'h1')}: {words(page, '#summary')}" == str(chosen)


@every_size
def test_the_controls_hold_still_and_in_sight_and_no_choice_is_cut_off(visit, size):
    actions = [2, *LOSS]  # the illegal action has the longest caption
    page = visit(watch(Choosing(actions, [1, 2]), 2).html(), (1000, 1000))
    page.set_viewport_size({"width": size[0], "height": size[1]})
    settle(page)
    places = []
    for key in ["ArrowRight"] * len(actions) + ["s", "End", "l"]:
        page.keyboard.press(key)
        places.append(boxes_of(page, "#table, #scrubber, #play, #switch"))
    assert all(each == places[0] for each in places)
    assert len(places[0]) == 4
    for box in boxes_of(page, "#table, #scrubber, #play, #speed"):
        assert box["width"] > 0
        assert 0 <= box["y"] <= size[1] - box["height"]
        assert 0 <= box["x"] <= size[0] - box["width"]
    last = page.locator("#odds li").nth(5)
    last.scroll_into_view_if_needed()
    assert page.locator("#odds ul").evaluate("list => list.scrollHeight <= list.clientHeight")
    assert last.evaluate(
        "item => { const box = item.getBoundingClientRect();"
        "return item.contains(document.elementFromPoint(box.x + 20, box.bottom - 3)); }"
    )


def test_space_pauses_after_the_speed_menu(visit):
    page = visit(replay_actions(WIN, 2).html())
    page.keyboard.press("Space")
    page.locator("#speed").focus()
    page.keyboard.press("ArrowUp")
    assert (page.locator("#speed").input_value(), words(page, "#play")) == ("2", "Pause")
    page.keyboard.press("Space")
    assert words(page, "#play") == "Play"


def test_after_the_browsers_back_button_the_timeline_and_the_board_agree(visit):
    replay = replay_actions(WIN, 2)
    page = visit(replay.html())
    page.locator("#scrubber").fill("60")
    page.goto("data:text/html,elsewhere")
    page.go_back()
    settle(page)  # the browser refills forms after loading
    step = int(page.locator("#scrubber").input_value())
    assert words(page, "#progress").startswith(f"move {step} of")
    assert_shows(page, replay.recording.positions[step])


def test_the_keys_that_work_are_shown(visit, chosen):
    common = ["Space", "←", "→", "Home", "End", "+", "-"]
    assert visit(chosen.html()).locator("kbd:visible").all_text_contents() == [*common, "L", "S"]
    assert visit(replay_actions(WIN, 2).html()).locator("kbd:visible").all_text_contents() == common


def luminance(colour):
    linear = np.where(colour <= 10, colour / 3294.6, ((colour / 255 + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


def test_all_words_have_the_contrast_that_wcag_asks(visit, chosen):
    page = visit(chosen.html())
    page.keyboard.press("l")
    page.locator("#losing").hover()
    texts = page.evaluate("""() => {
        const pen = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
        const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
        const found = [];
        while (walker.nextNode()) {
            const [node, range] = [walker.currentNode, new Range()];
            range.selectNode(node);
            const box = range.getClientRects()[0];
            if (!box?.width || !node.data.trim()) continue;
            pen.fillStyle = getComputedStyle(node.parentElement).color;
            pen.fillRect(0, 0, 1, 1);
            const ink = [...pen.getImageData(0, 0, 1, 1).data];
            found.push([node.data, ink, box.x + 1, box.y + box.height / 2]);
        }
        return found;
    }""")
    page.add_style_tag(content="* { color: transparent !important; }")
    behind = np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("RGB"))
    assert len(texts) > 50
    for text, ink, x, y in texts:
        dark, light = sorted(luminance(np.array(each[:3], float)) for each in (ink, behind[int(y), int(x)]))
        assert (light + 0.05) / (dark + 0.05) >= 4.5, text


def test_cells_and_overlong_columns(visit):
    board = fortress_env.Position.from_piles([list(range(51, -1, -1))], "freecell")
    replay = replay_actions([8], board=board)
    page = visit(replay.html())
    page.keyboard.press("End")
    assert_shows(page, replay.recording.positions[1])
    assert words(page, "#caption").endswith("to cell 1")
    label, card = page.get_by_text("cell 1", exact=True), page.locator('.card[title="A♣"]')
    assert label.bounding_box()["x"] == pytest.approx(card.bounding_box()["x"])


def test_names_stay_text(visit):
    page = visit(replay_actions([], 2, name=MARKUP).html())
    assert page.title() == words(page, "h1") == f"Fortress · deal 2 · {MARKUP}"
    page = visit(watch(Scripted([], words=MARKUP), 2).html())
    assert MARKUP in words(page, "#odds")
    assert page.locator("img").count() == 0


def test_two_replays_in_a_notebook_keep_apart(visit):
    cells = [replay_actions(actions, 2, name=MARKUP)._repr_html_() for actions in (WIN, LOSS)]
    page = visit(f"<meta charset=utf-8>{''.join(cells)}")
    first, second = (page.frame_locator(f"iframe >> nth={index}") for index in range(2))
    first.locator("#forward").click()
    page.keyboard.press("ArrowRight")
    assert words(first, "#progress").startswith("move 2 of")
    assert words(second, "#progress").startswith("move 0 of")
    assert words(second, "h1").endswith(MARKUP)


@both_widths
@pytest.mark.parametrize(
    "game",
    [
        "fortress:columns=12,empty=kings",
        "citadel:columns=3,cells=9,dealt_cells=8,building=other-colour-down,empty=kings,ranks=13",
        "freecell:columns=3,cells=2",
    ],
)
def test_the_extremes_of_the_rules(visit, game, size):
    replay = watch(Scripted(fortress_env.legal_actions(fortress_env.deal(1, game))[:1]), 1, game=game)
    page = visit(replay.html(), size)
    page.keyboard.press("End")
    assert_shows(page, replay.recording.positions[-1])
    assert page.evaluate("document.documentElement.scrollWidth") <= size[0]
    assert all(rule in words(page, "header") for rule in game.split(":")[1].split(","))
    controls = page.locator("#controls").bounding_box()
    assert controls["y"] + controls["height"] <= size[1]
