"""Small mesh and map files for tests."""

import base64
import json
import struct

import numpy as np
from PIL import Image

from levelscope.model.shapes import placed_shape

CUBE = placed_shape("box", (0, 0, 0), (1, 1, 1))
SHEET = np.array([[[-1, 0, -1], [-1, 0, 1], [1, 0, 1]], [[-1, 0, -1], [1, 0, 1], [1, 0, -1]]]) / 2
QUARTERS = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 0)]], np.uint8).repeat(16, 0).repeat(16, 1)


def box(name, at, size, **more):
    return {"name": name, "mesh": 0, "translation": list(at), "scale": list(size), **more}


def ground(side=40):
    return {"name": "Ground", "mesh": 1, "scale": [side, 1, side]}


def gltf(path, roots, *, external=False, **more):
    """Nodes hold their children in place of numbers. Mesh 0 is a unit cube on its base, and mesh 1 a flat sheet."""
    nodes = []

    def add(node):
        nodes.append({**node, "children": [add(child) for child in node.get("children", [])]})
        return len(nodes) - 1

    tops, data = [add(root) for root in roots], np.concatenate([CUBE, SHEET]).astype("<f4").tobytes()
    accessor = {"bufferView": 0, "componentType": 5126, "type": "VEC3"}
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": tops}],
        "nodes": nodes,
        "meshes": [{"primitives": [{"attributes": {"POSITION": index}}]} for index in (0, 1)],
        "accessors": [accessor | {"count": 36}, accessor | {"count": 6, "byteOffset": 36 * 12}],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "buffers": [{"byteLength": len(data)}],
        "images": [{"uri": "missing.png"}],
        **more,
    }
    if path.suffix == ".glb":
        text = json.dumps(document).encode()
        text += b" " * (-len(text) % 4)
        body = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(data), b"BIN\0") + data
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)
        return path
    if external:
        path.with_suffix(".bin").write_bytes(data)
    embedded = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
    document["buffers"][0]["uri"] = path.with_suffix(".bin").name if external else embedded
    path.write_text(json.dumps(document))
    return path


def textured_gltf(path, scale):
    """A sheet that shows quarters.png, with its top to the north."""
    Image.fromarray(QUARTERS).save(path.with_name("quarters.png"))
    document = json.loads(gltf(path, [ground() | {"scale": scale}], images=[{"uri": "quarters.png"}]).read_text())
    uvs = (SHEET[..., ::2] + 0.5).astype("<f4").tobytes()
    document["buffers"].append({"uri": "data:;base64," + base64.b64encode(uvs).decode(), "byteLength": len(uvs)})
    document["bufferViews"].append({"buffer": 1, "byteLength": len(uvs)})
    document["accessors"].append({"bufferView": 1, "componentType": 5126, "type": "VEC2", "count": 6})
    document["meshes"][1]["primitives"] = [{"attributes": {"POSITION": 1, "TEXCOORD_0": 2}, "material": 0}]
    document["materials"] = [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}]
    document |= {"textures": [{"source": 0, "sampler": 0}], "samplers": [{"magFilter": 9728}]}
    path.write_text(json.dumps(document))
    return path


def obj(path, **objects):
    lines = []
    for name, triangles in objects.items():
        lines.append(f"o {name}")
        for triangle in triangles:
            lines += [*(f"v {x} {y} {z}" for x, y, z in triangle), "f -3 -2 -1"]
    path.write_text("\n".join(lines) + "\n")
    return path


TILESET = """<tileset name="t" tilewidth="16" tileheight="16">
 <tile id="1"><properties><property name="Collides" type="bool" value="true"/></properties></tile>
 <tile id="2"><objectgroup><object id="1" x="0" y="0" width="16" height="16"/></objectgroup></tile>
 <tile id="3" class="Tree"/>
</tileset>"""


def tile_layer(name, rows):
    numbers = ",\n".join(",".join(row) for row in rows)
    size = f'width="{len(rows[0])}" height="{len(rows)}"'
    return f'<layer name="{name}" {size}><data encoding="csv">{numbers}</data></layer>'


def tmx(path, width, height, *layers):
    """Tile 1 is floor, 2 has a property that makes it solid, 3 has a collision shape, and 4 is a Tree."""
    path.with_name("t.tsx").write_text(TILESET)
    head = f'orientation="orthogonal" width="{width}" height="{height}" tilewidth="16" tileheight="16"'
    path.write_text(f'<map {head}><tileset firstgid="1" source="t.tsx"/>{"".join(layers)}</map>')
    return path
