"""A glTF primitive's base colour, its texture and its vertex colours."""

import base64
from typing import Any
from urllib.parse import unquote

import numpy as np

from levelscope.formats.readers.gltf.buffers import Document
from levelscope.formats.readers.pictures import Pictures, ignoring_damage
from levelscope.model.appearance import WHITE, Material, Picture, Surface
from levelscope.runtime.arrays import Array

_NEAREST = 9728
_GAMMA = np.array([1 / 2.2, 1 / 2.2, 1 / 2.2, 1])  # glTF's colours are linear.


def base_of(material: dict[str, Any]) -> tuple[Any, dict[str, Any] | None]:
    """A material's linear colour, and the reference to its texture."""
    look = material.get("pbrMetallicRoughness", {})
    look = look | material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness", {})
    colour = look.get("diffuseFactor", look.get("baseColorFactor", WHITE))
    return colour, look.get("diffuseTexture", look.get("baseColorTexture"))


def transmission_of(material: dict[str, Any]) -> float:
    return float(material.get("extensions", {}).get("KHR_materials_transmission", {}).get("transmissionFactor", 0))


class Materials:
    def __init__(self, document: Document, pictures: Pictures) -> None:
        self._document, self._json, self._pictures = document, document.json, pictures
        self._images: dict[int, Picture] = {}

    def surface(self, primitive: dict[str, Any], triangles: Array, corners: Array) -> Surface:
        """`corners` has the number of the vertex at each corner of the triangles."""
        with ignoring_damage():
            tints = self._attribute(primitive, "COLOR_0")
            if tints is not None:
                tints = np.pad(tints, ((0, 0), (0, 4 - tints.shape[1])), constant_values=1).clip(0, 1) ** _GAMMA
                tints = tints[corners]
            if "material" not in primitive:
                return Surface(triangles, None if tints is None else Material(), None, tints)
            entry = self._json["materials"][primitive["material"]]
            uvs = self._uvs(primitive, base_of(entry)[1])
            return Surface(triangles, self._material(entry), None if uvs is None else uvs[corners], tints)
        return Surface(triangles)

    def _attribute(self, primitive: dict[str, Any], name: str) -> Array | None:
        if name not in primitive["attributes"]:
            return None
        if draco := primitive.get("extensions", {}).get("KHR_draco_mesh_compression"):
            return self._document.draco_attribute(
                draco["bufferView"], draco["attributes"][name], primitive["attributes"][name]
            )
        return self._document.accessor(primitive["attributes"][name])

    def _uvs(self, primitive: dict[str, Any], reference: dict[str, Any] | None) -> Array | None:
        if reference is None:
            return None
        transform = reference.get("extensions", {}).get("KHR_texture_transform", {})
        uvs = self._attribute(primitive, f"TEXCOORD_{transform.get('texCoord', reference.get('texCoord', 0))}")
        if uvs is None:
            return None
        sine, cosine = np.sin(transform.get("rotation", 0)), np.cos(transform.get("rotation", 0))
        turned = uvs * np.array(transform.get("scale", (1, 1))) @ np.array([[cosine, -sine], [sine, cosine]])
        return np.asarray(turned + transform.get("offset", (0, 0)))

    def _material(self, entry: dict[str, Any]) -> Material:
        (colour, reference), mode, transmission = base_of(entry), entry.get("alphaMode"), transmission_of(entry)
        red, green, blue, alpha = (np.clip(colour, 0, 1) ** _GAMMA).tolist()
        material = Material(
            (red, green, blue, (alpha if mode in ("BLEND", "MASK") else 1) * (1 - 0.7 * transmission)),
            is_blended=mode == "BLEND" or transmission > 0,
            cutoff=float(entry.get("alphaCutoff", 0.5)) if mode == "MASK" else 0,
        )
        if reference is None:
            return material
        texture = self._json["textures"][reference["index"]]
        sampler = self._json["samplers"][texture["sampler"]] if "sampler" in texture else {}
        # An extension may give the picture in another format, with or without a plain one.
        sources = [one["source"] for one in (texture, *texture.get("extensions", {}).values()) if "source" in one]
        picture = self._image(sources[0]) if sources else None
        return material._replace(picture=picture, is_pixel_art=sampler.get("magFilter") == _NEAREST)

    def _image(self, index: int) -> Picture:
        if index not in self._images:
            image = self._json["images"][index]
            name, uri = str(image.get("name") or f"image {index}"), image.get("uri")
            if uri is None:
                self._images[index] = Picture(name, self._document.view(image["bufferView"]))
            elif uri.startswith("data:"):
                self._images[index] = Picture(name, base64.b64decode(uri.partition(",")[2]))
            else:
                self._images[index] = self._pictures.named(self._document.path, unquote(uri))
        return self._images[index]
