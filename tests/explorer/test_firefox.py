"""The main paths, in the other family of browsers."""

import pytest

from tests.drawing import test_puzzle_sheet as sheet
from tests.explorer import test_page as views
from tests.support.browser import Page, firefox


@pytest.fixture(scope="module")
def fox():
    with firefox() as browser:
        yield Page(browser)


@pytest.mark.parametrize(
    "path",
    [
        views.test_playing_following_going_back_and_reloading,
        views.test_an_area_is_dragged_out_or_marked_by_keyboard,
        views.test_games_are_filtered_sorted_opened_at_the_hit_and_read,
        views.test_puzzles_keep_their_place_while_the_board_is_used,
    ],
)
def test_the_explorer(fox, explorer, path):
    fox.browser.get("about:blank")
    fox.browser.get(explorer.address)
    path(views.settled(fox))


def test_a_sheet(fox):
    sheet.test_a_click_plays_and_the_sheet_answers(fox, on_phone=False)


def test_a_players_page(fox):
    sheet.test_the_players_page_has_puzzles_and_says_whose_each_capture_is(fox)
