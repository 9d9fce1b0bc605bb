"""Reading the user's files."""

from dataclasses import dataclass
from pathlib import Path

from scenarios.errors import InputError


@dataclass(frozen=True)
class Folder:
    """Where a scenario's files are. Every name that a user's file gives goes through `file`."""

    path: Path
    trusted: bool = True

    def file(self, name: str) -> Path:
        path = self.path / name
        if not self.trusted and not path.resolve().is_relative_to(self.path.resolve()):
            raise InputError("a submitted scenario can refer only to the files sent with it", file=name)
        return path


def read_text(path: Path, most_bytes: int) -> str:
    try:
        if path.stat().st_size > most_bytes:
            raise InputError(f"the file is larger than the limit of {most_bytes:,} bytes", file=path)
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", file=path) from None
    except UnicodeDecodeError as error:
        raise InputError("not UTF-8 text. Save it again as UTF-8", f"byte {error.start}", path) from None
