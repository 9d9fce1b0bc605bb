"""The scenarios that come with the program."""

from pathlib import Path

FOLDER = Path(__file__).parent / "builtin"
DEFAULT = "parts-depot"
TEMPLATE = Path(__file__).parent / "template.toml"


def builtin_paths() -> dict[str, Path]:
    return {path.stem: path for path in sorted(FOLDER.glob("*.toml"))}


def description(path: Path) -> str:
    """The comment on a built-in scenario's first line."""
    return path.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")
