"""Reading the user's files."""

from pathlib import Path

from scenarios.errors import InputError


def read_text(path: Path, most_bytes: int) -> str:
    try:
        if path.stat().st_size > most_bytes:
            raise InputError(f"the file is larger than the limit of {most_bytes:,} bytes", file=path)
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", file=path) from None
    except UnicodeDecodeError as error:
        raise InputError("not UTF-8 text. Save it again as UTF-8", f"byte {error.start}", path) from None
