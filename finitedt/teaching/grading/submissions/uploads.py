"""The files in a learning platform's export. Zips are read in memory, and never unpacked."""

import io
import os
import zipfile
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

MAX_FILE_BYTES = 50 * 10**6
MAX_EXPORT_BYTES = 5 * 10**9
MAX_INNER_BYTES = 200 * 10**6
MAX_INNER_FILES = 2000

_LITTER = {"__MACOSX", ".ipynb_checkpoints", ".DS_Store", ".git", "Thumbs.db"}
_TOO_LARGE = f"it is past the limit of {MAX_FILE_BYTES // 10**6} MB"


@dataclass(frozen=True)
class Upload:
    """A file's path within the export, and its content or the reason why there is none."""

    path: PurePosixPath
    content: bytes = b""
    fault: str = ""


def uploads(export: Path, skip: Collection[Path] = ()) -> Iterator[Upload]:
    """Each file in a folder or a zip, or the one file given. `skip` holds resolved paths."""
    if export.is_dir():
        yield from _folder(export.resolve(), skip)
    elif export.suffix.lower() == ".zip" or zipfile.is_zipfile(export):
        try:
            archive = zipfile.ZipFile(export)
        except zipfile.BadZipFile:
            raise ValueError(f"{export} is not a whole zip; download it again") from None
        with archive:
            if _unpacked_size(archive) > MAX_EXPORT_BYTES:
                raise ValueError(
                    f"{export} unpacks past the limit of {MAX_EXPORT_BYTES // 10**9} GB; "
                    "unpack the notebooks yourself, and grade the folder"
                )
            for upload in _members(archive, PurePosixPath()):
                yield from _opened(upload)
    else:
        yield _read(PurePosixPath(export.name), export)


def _folder(root: Path, skip: Collection[Path]) -> Iterator[Upload]:
    locked: list[OSError] = []
    for parent, folders, files in os.walk(root, onerror=locked.append):
        folders[:] = sorted(f for f in folders if f not in _LITTER and Path(parent, f) not in skip)
        for file in sorted(Path(parent, name) for name in files):
            path = PurePosixPath(file.relative_to(root).as_posix())
            if file in skip or _is_litter(path):
                continue
            if os.path.islink(file) or not os.path.isfile(file):
                yield Upload(path, fault="it is a link, or not an ordinary file")
            else:
                yield from _opened(_read(path, file))
    for error in locked:
        path = PurePosixPath(Path(error.filename).relative_to(root).as_posix())
        yield Upload(path, fault="it is a folder that cannot be opened")


def _opened(upload: Upload) -> Iterator[Upload]:
    """The files in a student's own zip, or else the upload itself."""
    if upload.path.suffix.lower() != ".zip" or upload.fault:
        yield upload
        return
    try:
        archive = zipfile.ZipFile(io.BytesIO(upload.content))
    except Exception:  # zipfile reports damage by many kinds of error.
        yield Upload(upload.path, fault="it is a damaged zip")
        return
    if len(archive.infolist()) > MAX_INNER_FILES or _unpacked_size(archive) > MAX_INNER_BYTES:
        limit = f"{MAX_INNER_BYTES // 10**6} MB or {MAX_INNER_FILES:,} files"
        yield Upload(upload.path, fault=f"it unpacks past the limit of {limit}")
    elif not archive.infolist():
        yield Upload(upload.path, fault="it is an empty zip")
    else:
        yield from _members(archive, upload.path)


def _members(archive: zipfile.ZipFile, prefix: PurePosixPath) -> Iterator[Upload]:
    for member in archive.infolist():
        name = member.filename.replace("\\", "/")
        path = prefix / name.lstrip("/")
        if name.endswith("/") or _is_litter(path):
            continue
        if member.file_size > MAX_FILE_BYTES:
            yield Upload(path, fault=_TOO_LARGE)
        elif member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            # zipfile puts no bound on the memory that the other methods take.
            yield Upload(path, fault="it is compressed by a method other than deflate")
        else:
            yield _read(path, partial(archive.open, member), member.file_size)


def _unpacked_size(archive: zipfile.ZipFile) -> int:
    """The bytes that would be read. A file past the limit is refused alone, and unread."""
    return sum(m.file_size for m in archive.infolist() if m.file_size <= MAX_FILE_BYTES)


def _read(
    path: PurePosixPath, source: Path | Callable[[], IO[bytes]], most: int = MAX_FILE_BYTES
) -> Upload:
    try:
        with source.open("rb") if isinstance(source, Path) else source() as file:
            content = file.read(most + 1)
    except Exception as error:
        return Upload(path, fault=f"it is damaged or locked ({type(error).__name__})")
    return Upload(path, fault=_TOO_LARGE) if len(content) > most else Upload(path, content)


def _is_litter(path: PurePosixPath) -> bool:
    return path.name.startswith("._") or not _LITTER.isdisjoint(path.parts)
