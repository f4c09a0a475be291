"""Text that is kept between runs. A repeated run loads this, so it imports little.

A repository may ship a cache folder. Entries are plain text, and their names and checksums depend
on the inode and change time of the folder's tag, which nobody can know before the folder exists.
So a copied, cloned or unpacked cache is never read.
"""

import os
import stat

from raylint.project.stamps import digest, installation

FOLDER = ".raylint_cache"
VARIABLE = "RAYLINT_CACHE_DIR"

_TAG = "CACHEDIR.TAG"
_TAG_TEXT = "Signature: 8a477f597d28d172789f06886806bc55\n# This folder is raylint's cache.\n"
_DIGEST_LENGTH = len(digest(""))


def cache_folder(root: str) -> str:
    if elsewhere := os.environ.get(VARIABLE):
        return os.path.join(os.path.abspath(elsewhere), digest(root))
    return os.path.join(root, FOLDER)


class Store:
    """Never raises, and is safe to share among processes. `Store(None)` keeps nothing."""

    def __init__(self, folder: str | None, *, create: bool = True) -> None:
        self._folder = folder or ""
        self._salt = ""
        if folder is not None:
            try:
                if create:
                    _create(folder)
                self._salt = _salt_of(folder)
            except OSError:
                pass

    @property
    def enabled(self) -> bool:
        return bool(self._salt)

    def get(self, key: str) -> str | None:
        if not self.enabled:
            return None
        path = self._path(key)
        try:
            if not stat.S_ISREG(os.lstat(path).st_mode):
                return None
            with open(path, "rb") as file:
                checksum, data = file.read(_DIGEST_LENGTH), file.read()
        except OSError:
            return None
        if checksum != _checksum(path, data):
            return None
        return data.decode("utf-8", "surrogatepass")

    def put(self, key: str, text: str) -> None:
        if not self.enabled:
            return
        path = self._path(key)
        data = text.encode("utf-8", "surrogatepass")
        draft = f"{path}.{os.urandom(4).hex()}"
        try:
            with open(draft, "xb") as file:
                file.write(_checksum(path, data) + data)
            os.replace(draft, path)
        except OSError:
            _remove(draft)

    def prune(self, keep: int) -> None:
        """Once there are twice as many, drop all but the `keep` entries that were last used."""
        if not self.enabled:
            return
        try:
            with os.scandir(self._folder) as listing:
                entries = [entry for entry in listing if _is_entry(entry.name)]
            if len(entries) <= 2 * keep:
                return
            entries.sort(key=_last_use, reverse=True)
        except OSError:
            return
        for entry in entries[keep:]:
            _remove(entry.path)

    def _path(self, key: str) -> str:
        return os.path.join(self._folder, digest(self._salt + key))


def _create(folder: str) -> None:
    if os.path.islink(folder):
        return
    os.makedirs(folder, exist_ok=True)
    for name, text in ((".gitignore", "*\n"), (_TAG, _TAG_TEXT)):
        path = os.path.join(folder, name)
        try:
            with open(path, "x", encoding="ascii") as file:
                file.write(text)
        except FileExistsError:
            pass
        except OSError:
            _remove(path)  # A full disk would leave it empty for good.
            raise


def _salt_of(folder: str) -> str:
    # A shipped link could lead the writes anywhere.
    if os.path.islink(folder):
        return ""
    tag = os.lstat(os.path.join(folder, _TAG))
    return f"{tag.st_ino} {tag.st_ctime_ns} {installation()}\n"


def _checksum(path: str, data: bytes) -> bytes:
    return digest(os.path.basename(path).encode() + data).encode()


def _is_entry(name: str) -> bool:
    stem = name.partition(".")[0]
    return len(stem) == _DIGEST_LENGTH and not stem.strip("0123456789abcdef")


def _last_use(entry: os.DirEntry[str]) -> float:
    status = entry.stat(follow_symlinks=False)
    return max(status.st_atime, status.st_mtime)


def _remove(path: str) -> None:
    try:  # noqa: SIM105 - contextlib is slow to import
        os.unlink(path)
    except OSError:
        pass
