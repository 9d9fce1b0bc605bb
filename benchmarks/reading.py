"""CPU time and peak memory of `aisleguard check` on large, small and oversized inputs. Needs the dev extra and Unix."""

import io
import os
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import openpyxl
from openpyxl.utils.datetime import to_excel

FLOOR = 'map = """\n' + "P" * 500 + "\n" + "." * 500 + "\n" + "D" * 500 + '\n"""'
SMALL_FLOOR = 'map = "P..D."'
HEADER = ["order", "time", "sku", "quantity", "pick", "drop"]
SHEET = "xl/worksheets/sheet1.xml"
ISO = "%Y-%m-%dT%H:%M:%S+01:00"
LOCAL = "%m/%d/%Y %I:%M:%S %p"


def orders(rows: int) -> Iterator[list[object]]:
    for row in range(rows):
        moment = datetime(2024, 1, 1) + timedelta(seconds=row * 7919 % rows * 29)  # unsorted, and no two alike
        yield [row, moment, f"SKU{row % 9973}", row % 7, f"P{row % 499 + 1}", f"D{row % 401 + 1}"]


def write_csv(path: Path, rows: int, spelling: str) -> None:
    with path.open("w") as file:
        print(*HEADER, sep=";", file=file)
        for number, moment, *rest in orders(rows):
            print(number, format(moment, spelling), *rest, sep=";", file=file)


def write_xlsx(path: Path, rows: int) -> None:
    """The library writes one row, with its date style. The rest are written as XML, which is ten times quicker."""
    workbook = openpyxl.Workbook()
    template = io.BytesIO()
    workbook.active.append(HEADER)
    workbook.active.append(next(orders(1)))
    workbook.save(template)
    with zipfile.ZipFile(template) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as out:
        for name in set(source.namelist()) - {SHEET}:
            out.writestr(name, source.read(name))
        xml = source.read(SHEET)
        with out.open(SHEET, "w") as sheet:
            sheet.write(xml[: xml.index(b'<row r="2"')])
            for n, (order, moment, sku, quantity, pick, drop) in enumerate(orders(rows), 2):
                text = [f' t="inlineStr"><is><t>{value}</t></is>' for value in (sku, pick, drop)]
                when = f' s="1"><v>{to_excel(moment)}</v>'
                cells = f"><v>{order}</v>", when, text[0], f"><v>{quantity}</v>", *text[1:]
                row = "".join(f'<c r="{column}{n}"{cell}</c>' for column, cell in zip("ABCDEF", cells, strict=True))
                sheet.write(f'<row r="{n}">{row}</row>'.encode())
            sheet.write(xml[xml.index(b"</sheetData>") :])


def write_lines(path: Path, first: str, line: str, count: int) -> None:
    with path.open("w") as file:
        print(first, file=file)
        file.writelines(f"{line}\n" for _ in range(count))


def measure(label: str, folder: Path, floor: str, log: Path | None = None, status: int = 0, robots: int = 1) -> None:
    demand = f'file = "{log.name}"' if log else "per_hour = 10"
    (folder / "site.toml").write_text(f"[floor]\n{floor}\n[fleet]\nrobots = {robots}\n[[demand]]\n{demand}\n")
    command = [sys.executable, "-m", "aisleguard", "check", folder / "site.toml"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL if status else None)
    _, ended, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(ended)
    if process.returncode != status:
        sys.exit(f"{label}: exit status {process.returncode}")
    print(f"{label:48}{usage.ru_utime + usage.ru_stime:6.1f} s{usage.ru_maxrss / 1000:7.0f} MB", flush=True)


def main(folder: Path) -> None:
    log, workbook, grid, text = (folder / name for name in ("log.csv", "log.xlsx", "grid.csv", "floor.map"))
    write_lines(log, "time,pick,drop", "0,P1,D1", 100)
    measure("100 rows, CSV", folder, SMALL_FLOOR, log)
    for rows, name, spelling in ((100_000, "ISO", ISO), (1_000_000, "ISO", ISO), (1_000_000, "local", LOCAL)):
        write_csv(log, rows, spelling)
        measure(f"{rows:,} rows, CSV, {name} dates", folder, FLOOR, log)
    for rows in (100_000, 1_000_000):
        write_xlsx(workbook, rows)
        measure(f"{rows:,} rows, XLSX", folder, FLOOR, workbook)
    write_lines(text, "P" + "." * 1998 + "D", "." * 2000, 1999)
    measure("4,000,000 cells", folder, 'file = "floor.map"')

    write_lines(log, "time,pick,drop", "0,P1,D1", 10_000_001)
    measure("refused: 10,000,001 rows", folder, SMALL_FLOOR, log, status=2)
    write_lines(text, "P" + "." * 1998 + "D", "." * 2000, 2000)
    measure("refused: 4,002,000 cells, text", folder, 'file = "floor.map"', status=2)
    write_lines(grid, "P" + ",." * 1998 + ",D", "." + ",." * 1999, 2000)
    measure("refused: 4,002,000 cells, CSV", folder, 'file = "grid.csv"', status=2)
    measure("refused: 10,001 robots", folder, SMALL_FLOOR, status=2, robots=10_001)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
