"""A loopback server stands in for the game."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from pynbt import TAG_Compound, TAG_List

import levelscope
from tests.formats.builders import chunk, compound, nbt_bytes


class Game(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        if address.path == "/buildarea":
            body = json.dumps(self.server.build_area).encode()
        else:
            x, z, dx, dz = (int(dict(parse_qsl(address.query))[name]) for name in ("x", "z", "dx", "dz"))
            y = 2 if dict(parse_qsl(address.query))["dimension"] == "mines" else 4  # Any other gets the overworld.
            chunks = [chunk(x + i, z + j, y=y) for j in range(dz) for i in range(dx)]
            body = nbt_bytes(compound(Chunks=TAG_List(TAG_Compound, chunks[self.server.withheld :])))
        self.send_response(200 if self.server.build_area else 404)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def game():
    with HTTPServer(("127.0.0.1", 0), Game) as server:
        server.build_area = {"xFrom": -20, "yFrom": 0, "zFrom": 5, "xTo": 139, "yTo": 255, "zTo": 24}
        server.withheld = 0
        server.address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_the_build_area_and_its_snapshot_agree(game, cli, tmp_path):
    live = levelscope.load(game.address)
    assert levelscope.info(live).bounds == [[-20, 64, 5], [139, 65, 24]]
    assert cli("snapshot", game.address, tmp_path / "before.schem").status == 0
    assert levelscope.isovist(tmp_path / "before.schem", radius=16).table.equals(
        levelscope.isovist(live, radius=16).table
    )
    assert cli("snapshot", game.address, tmp_path / "before.schem").refused("exists already")


def test_a_missing_chunk_or_build_area(game, cli):
    game.withheld = 1
    assert cli("info", game.address).refused("chunk -2, 0", "did not send")
    game.build_area = None
    assert cli("info", game.address).refused("/buildarea set")


def test_a_dimension_is_asked_for_without_its_namespace_and_never_swapped(game, cli):
    assert levelscope.info(levelscope.load(game.address, dimension="mymod:mines")).bounds[0][1] == 32
    assert cli("info", game.address, "--dimension", "nehter").refused("no dimension 'nehter'")


def test_a_game_that_has_stopped(game, cli):
    game.shutdown()
    game.server_close()
    assert cli("info", game.address).refused(game.address, "Is Minecraft running")
