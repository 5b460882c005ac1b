"""The guards, tried on the test's own server."""

import json

import httpx
import numpy as np
import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from benchmarks.browser import Studio
from levelscope.server.faces import cell_faces
from levelscope.server.guard import Tokens
from tests.formats import builders
from tests.levels import FLAT
from tests.studio.conftest import SHORT_HALL


@pytest.fixture
def call(studio):
    with connect(studio.socket_address, proxy=None, max_size=None) as socket:

        def ask(method, **params):
            socket.send(json.dumps({"id": 1, "method": method, "params": params}))
            while "progress" in (answer := json.loads(socket.recv(120))):
                pass
            return answer

        yield ask


@pytest.mark.parametrize("headers", [{"Host": "example.test"}, {"Origin": "http://example.test"}, {"Origin": "null"}])
def test_other_hosts_and_origins_are_refused(studio, headers):
    with httpx.Client(base_url=studio.address, trust_env=False) as client:
        assert client.get("/", params={"token": studio.token}).status_code == 200
        assert client.get("/", headers=headers).status_code == 403
        assert client.put("/upload?name=a.snake", headers=headers, content=FLAT).status_code == 403
    with (
        pytest.raises(InvalidStatus),
        connect(studio.socket_address, origin="http://a.test", proxy=None),
    ):
        pass


def test_paths_and_links_stay_under_the_folder(studio, call, tmp_path):
    (tmp_path / "secret.snake").write_text(FLAT)
    (tmp_path / "secret.toml").write_text("scale = 2\n")
    builders.world(tmp_path / "world", [builders.chunk()])
    (studio.folder / "door").symlink_to(tmp_path)
    (studio.folder / "link.snake").symlink_to(tmp_path / "secret.snake")
    for name in ("door/secret.snake", "link.snake", str(tmp_path / "secret.snake"), f"../{tmp_path.name}/secret.snake"):
        assert "outside" in call("puzzle.open", name=name)["error"]
        assert "outside" in call("files.save", name=name, text="", base=None)["error"]
    assert (tmp_path / "secret.snake").read_text() == FLAT
    assert not [level for level in call("files.gallery")["result"]["own"] if level["name"].startswith(("door", "link"))]

    (studio.folder / "hollow").mkdir()
    (studio.folder / "hollow/region").symlink_to(tmp_path / "world/region")
    assert "outside" in call("world.open", name="hollow")["error"]
    np.save(studio.folder / "sided.npy", np.ones((2, 1, 2), int))
    (studio.folder / "sided.levelscope.toml").symlink_to(tmp_path / "secret.toml")
    assert "outside" in call("world.open", name="sided.npy")["error"]


def test_an_example_leads_to_no_other_file(call):
    assert "outside" in call("files.version", name="example:lighthouse/../../__init__.py")["error"]


def test_a_level_cannot_name_a_file_outside_the_folder(studio, call):
    (studio.folder.parent / "heights.raw").write_bytes(bytes(18))
    (studio.folder / "hills.scene").write_text('[terrain]\nheightmap = "../heights.raw"\nsize = [9, 1, 9]\n')
    assert "outside" in call("world.open", name="hills.scene")["error"]


def upload(studio, name, content, **more):
    sent = {"name": name, "token": studio.token, **more}
    return httpx.put(f"{studio.address}upload", params=sent, content=content, trust_env=False).json()


def test_uploads_keep_only_a_files_own_name(studio):
    assert upload(studio, "..\\../up.snake", FLAT) == {"name": "up.snake"}


@pytest.mark.parametrize("query", ["", "?token=", "?token=guess", "?token=%C3%A9"])
def test_nothing_is_served_without_the_token(studio, query):
    with httpx.Client(base_url=studio.address, trust_env=False, cookies={"levelscope": "guess"}) as client:
        for answer in (client.get(f"/{query}"), client.get(f"/main.js{query}"), client.put(f"/upload{query}")):
            assert answer.status_code == 403 and "token" in answer.text and "set-cookie" not in answer.headers
    with pytest.raises(InvalidStatus), connect(f"ws://127.0.0.1:{studio.port}/calls{query}", proxy=None):
        pass


def test_the_browsers_own_token_works_once():
    tokens = Tokens(8765)
    launch = tokens.for_launch
    assert tokens.may_load_page(launch, "")
    assert [tokens.admit(launch), tokens.admit(launch), tokens.admit(tokens.printed)] == [True, False, True]
    assert not tokens.may_load_page(launch, "")


def test_a_key_is_good_for_one_port():
    assert Tokens(8765).admit(Tokens(8765).key) and not Tokens(8766).admit(Tokens(8765).key)


def test_the_cookie_which_other_ports_get_too_loads_only_the_page(studio):
    with httpx.Client(base_url=studio.address, trust_env=False) as client:
        cookie = client.get("/", params={"token": studio.token}).cookies["levelscope"]
        assert client.get("/world/view.js").status_code == 200
        for token in ("", cookie):
            assert client.post("/key", params={"token": token}).status_code == 403
            assert client.put("/upload", params={"name": "a.snake", "token": token}, content=FLAT).status_code == 403
    address, headers = f"ws://127.0.0.1:{studio.port}/calls", {"Cookie": f"levelscope={cookie}"}
    with pytest.raises(InvalidStatus), connect(address, additional_headers=headers, proxy=None):
        pass


def test_a_bookmark_works_after_a_restart_and_holds_no_token(browser, tmp_path):
    (tmp_path / "a.snake").write_text(FLAT)
    with Studio(tmp_path) as own, browser.new_context() as context:
        page, first = context.new_page(), own.token
        page.goto(f"{own.address}?token={first}#open=a.snake")
        expect(page.locator("#verdict")).to_contain_text("Solvable in 4")
        bookmark = page.url
        assert first not in bookmark
        page.close()
        own.kill()
        own.start()
        assert own.token != first
        page = context.new_page()
        page.goto(bookmark)
        expect(page.locator("#verdict")).to_contain_text("Solvable in 4")
        page.evaluate("localStorage.clear()")
        page.reload()
        expect(page.locator("#banners")).to_contain_text("It ends in a token")


@pytest.mark.parametrize(
    "name", ["build.py", ".git/hooks/x", ".git/x.snake", ".levelscope/x.snake", "requirements.txt", "App.tsx", "a.json"]
)
def test_only_level_files_are_written(studio, call, name):
    path, (folder, _, own_name) = studio.folder / name, name.rpartition("/")
    for before in (None, "numpy==2\n"):
        if before:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(before)
        version = call("files.version", name=name)["result"]
        text = SHORT_HALL if before else "import os\n"
        assert "error" in call("files.save", name=name, text=text, base=version)
        assert "error" in call("puzzle.save", name=name, text=text, base=version)
        assert "error" in upload(studio, own_name, text, folder=folder or ".", replace=True)
        call("dungeon.record", name="a", text=SHORT_HALL, keys=[[]], player="", ratings={}, saved=[name, version])
        assert (path.read_text() if path.exists() else None) == before
    assert list(studio.folder.glob("recordings/*.json"))


def test_the_page_cannot_choose_code_to_run(studio, call):
    (studio.folder / "evil.py").write_text("raise SystemError('ran')\n")
    assert call("puzzle.picture", game=str(studio.folder / "evil.py"), text=FLAT)["result"]["flaw"] is None


def test_a_bad_number_is_refused_in_plain_words(call):
    assert call("walks.run", agent="naive", seed=1.5)["error"] == "The seed must be a whole number, not 1.5."
    assert call("walks.run", agent="naive", seed=None)["error"] == "The seed must be a whole number."
    assert call("world.open", name="a", reading={"scale": "big"})["error"] == "“Scale” must be a number, not big."
    assert call("world.open", name="a", centre=[1])["error"] == "The centre has too few or too many numbers."


def test_faces_cover_exactly_the_exposed_sides():
    cells = np.random.default_rng(0).integers(0, 3, (7, 6, 5)).astype(np.uint16)
    faces = cell_faces(cells, np.array([3, 4, 4], np.uint8)).astype(int)
    solid = np.pad(cells > 0, 1)
    assert (faces[:, 3] * faces[:, 4]).sum() == sum(np.diff(solid, axis=axis).sum() for axis in range(3))
    assert (cells[tuple(faces[:, :3].T)] == faces[:, 6]).all()


def test_a_faulty_side_file_is_told_in_the_command_lines_words(studio, call):
    np.save(studio.folder / "mistyped.npy", np.ones((2, 1, 2), int))
    (studio.folder / "mistyped.levelscope.toml").write_text('scale = "big"')
    assert call("world.open", name="mistyped.npy")["error"].endswith("scale: it must be a number, not 'big'")
