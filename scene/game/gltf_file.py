"""A glTF file as its JSON and its binary chunk, to be changed a little and written again."""

import base64
import json
import mimetypes
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

_GLB_HEADER = struct.Struct("<4sII")  # "glTF", the version, the file's length
_CHUNK_HEADER = struct.Struct("<I4s")  # the chunk's length, its kind
_JSON, _BINARY = b"JSON", b"BIN\0"


@dataclass
class Gltf:
    json: Any
    binary: bytes  # a .glb's own buffer
    folder: Path  # which relative addresses start from

    def add_buffer_view(self, data: bytes) -> int:
        """Stores data whose length is a multiple of four. Returns the index of its buffer view."""
        buffers, views = self.json.setdefault("buffers", []), self.json.setdefault("bufferViews", [])
        if self.binary:
            views.append({"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(data)})
            self.binary += data
            buffers[0]["byteLength"] = len(self.binary)
        else:
            views.append({"buffer": len(buffers), "byteLength": len(data)})
            buffers.append({"byteLength": len(data), "uri": _data_uri(data, "application/octet-stream")})
        return len(views) - 1

    def use_absolute_addresses(self) -> None:
        for resource, path in self._external_files():
            resource["uri"] = quote(path.as_posix())

    def embed_external_files(self) -> None:
        for resource, path in self._external_files():
            if path.is_file():
                kind = mimetypes.guess_type(path)[0] if "byteLength" not in resource else None  # An image has none.
                resource["uri"] = _data_uri(path.read_bytes(), kind or "application/octet-stream")

    def _external_files(self) -> Iterator[tuple[Any, Path]]:
        for resource in (*self.json.get("buffers", ()), *self.json.get("images", ())):
            if not resource.get("uri", "data:").startswith("data:"):
                yield resource, self.folder / unquote(resource["uri"])


def is_gltf(path: Path) -> bool:
    return path.suffix.lower() in (".glb", ".gltf", ".vrm")


def read_gltf(path: Path) -> Gltf:
    """Raises ValueError for a file that is cut short or is no glTF."""
    data = path.read_bytes()
    chunks = _chunks(data) if data.startswith(b"glTF") else {_JSON: data}
    document = json.loads(chunks.get(_JSON, b""))
    if not isinstance(document, dict):
        raise ValueError("it is not a glTF")
    return Gltf(document, _padded(chunks.get(_BINARY, b""), b"\0"), path.absolute().parent)


def write_gltf(gltf: Gltf, path: Path) -> None:
    data = json.dumps(gltf.json, separators=(",", ":")).encode()
    if gltf.binary or path.suffix.lower() != ".gltf":
        chunks = {_JSON: _padded(data, b" "), _BINARY: gltf.binary}
        data = b"".join(_CHUNK_HEADER.pack(len(chunk), kind) + chunk for kind, chunk in chunks.items() if chunk)
        data = _GLB_HEADER.pack(b"glTF", 2, _GLB_HEADER.size + len(data)) + data
    path.write_bytes(data)


def _chunks(data: bytes) -> dict[bytes, bytes]:
    if len(data) < _GLB_HEADER.size or len(data) < (end := _GLB_HEADER.unpack_from(data)[2]):
        raise ValueError("it is cut short")
    chunks, start = {}, _GLB_HEADER.size
    while start + _CHUNK_HEADER.size <= end:
        size, kind = _CHUNK_HEADER.unpack_from(data, start)
        start += _CHUNK_HEADER.size + size
        chunks[kind] = data[start - size : start]
    return chunks


def _padded(data: bytes, filler: bytes) -> bytes:
    return data + filler * (-len(data) % 4)


def _data_uri(data: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"
