import datetime
import json

import numpy as np
import openpyxl
import pytest
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import Table, TableCell, TableRow
from odf.text import P
from PIL import Image

from scenarios.load import load
from warehouse.errors import InputError

FLOOR = "P...D\n.....\nP...D"  # cells 0 and 10 are picks, 4 and 14 drops


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return repr(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)


class Desk:
    """A folder in which a test writes a scenario and its files."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def scenario(self, **sections):
        document = {"floor": {"map": FLOOR}, "demand": [{"per_hour": 60}], "fleet": {"robots": 1}, **sections}
        text = "".join(f"{key} = {toml(value)}\n" for key, value in document.items())
        return self.folder / self.write("site.toml", text)

    def load(self, trusted=True, **sections):
        return load(self.scenario(**sections), trusted=trusted)

    def refusal(self, **sections):
        with pytest.raises(InputError) as caught:
            self.load(**sections)
        return str(caught.value).replace(f"{self.folder}/", "")

    def xlsx(self, name, merge=(), **sheets):
        workbook = openpyxl.Workbook()
        workbook.remove(workbook.active)
        for title, rows in sheets.items():
            sheet = workbook.create_sheet(title)
            for row in rows:
                sheet.append(row)
            for cells in merge:
                sheet.merge_cells(cells)
        workbook.save(self.folder / name)
        return name

    def ods(self, name, rows, **of_each_cell):
        document, table = OpenDocumentSpreadsheet(), Table(name="Sheet1")
        for row in rows:
            table.addElement(line := TableRow())
            for value in row:
                if isinstance(value, datetime.datetime):
                    cell = TableCell(valuetype="date", datevalue=value.isoformat())
                elif isinstance(value, str):
                    cell = TableCell(valuetype="string", **of_each_cell)
                    cell.addElement(P(text=value))
                else:
                    cell = TableCell(valuetype="float", value=value)
                line.addElement(cell)
        document.spreadsheet.addElement(table)
        document.save(str(self.folder / name))
        return name

    def ros(self, name, pixels, suffix="pgm", **keys):
        image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(np.asarray(pixels, np.uint8))
        image.save(self.folder / f"{name}.{suffix}")
        usual = {"resolution": 0.1, "origin": [0, 0, 0], "negate": 0, "occupied_thresh": 0.65, "free_thresh": 0.196}
        about = {"image": f"{name}.{suffix}", **usual, **keys}
        return self.write(f"{name}.yaml", "".join(f"{k}: {v}\n" for k, v in about.items() if v is not None))


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)
