"""A wheel of the running tracetwin, so that a bundle needs no index that has it."""

import base64
import hashlib
import io
import zipfile
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path

import tracetwin

_PACKAGES = ("tracetwin", "tracetwin_taskset")
_WHEEL = b"Wheel-Version: 1.0\nGenerator: tracetwin\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
_FIXED_DATE = (2000, 1, 1, 0, 0, 0)


def own_wheel() -> tuple[str, bytes]:
    """The file's name and content. The same sources give the same bytes."""
    installed = distribution("tracetwin")
    stem = f"tracetwin-{installed.version}"
    files = dict(_sources())
    for name in ("METADATA", "entry_points.txt", "licenses/LICENSE"):
        if text := installed.read_text(name):
            files[f"{stem}.dist-info/{name}"] = text.encode()
    files[f"{stem}.dist-info/WHEEL"] = _WHEEL
    record = f"{stem}.dist-info/RECORD"
    files[record] = "".join([*(_record_line(*file) for file in files.items()), f"{record},,\n"]).encode()

    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            member = zipfile.ZipInfo(name, _FIXED_DATE)
            member.external_attr = 0o100644 << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return f"{stem}-py3-none-any.whl", content.getvalue()


def _sources() -> Iterator[tuple[str, bytes]]:
    root = Path(tracetwin.__file__).parent.parent
    for path in sorted(path for package in _PACKAGES for path in (root / package).rglob("*")):
        relative = path.relative_to(root)
        if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in relative.parts):
            yield relative.as_posix(), path.read_bytes()


def _record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"
