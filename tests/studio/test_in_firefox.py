"""The tests that lean most on the browser, again in Firefox. The world view is left out, as it has no WebGL here."""

import pytest

from benchmarks.browser import Studio, firefox
from tests.studio.test_drafts import (  # noqa: F401
    no_drafts,
    test_nothing_is_lost_or_seems_taken_while_the_server_is_down,
    test_two_tabs_on_one_level_keep_their_own_changes,
)
from tests.studio.test_drops import test_a_dropped_file_replaces_nothing_unasked  # noqa: F401
from tests.studio.test_dungeon_view import test_personas_play_and_a_pattern_lights_its_seconds  # noqa: F401
from tests.studio.test_gallery import test_a_collection_opens_as_its_pack_and_a_finding_shows_its_levels  # noqa: F401
from tests.studio.test_puzzle_editor import (  # noqa: F401
    test_a_level_is_painted_from_nothing_and_saved,
    test_a_move_is_a_step_and_then_a_fall_and_the_url_keeps_the_step,
    test_panning_zooming_and_the_keys_list,
)
from tests.studio.test_selection import (  # noqa: F401
    test_a_box_is_moved_copied_and_kept_in_the_url,
    test_cells_are_cut_and_pasted_between_levels_of_one_kind,
)


@pytest.fixture(scope="module")
def browser(playwright):
    with firefox(playwright) or pytest.skip("Firefox is not installed") as running:
        yield running


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    with Studio(tmp_path_factory.mktemp("firefox")) as running:
        yield running
