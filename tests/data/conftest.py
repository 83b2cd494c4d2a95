import pytest

from bnkit.data.tables import read_table


@pytest.fixture
def read(tmp_path):
    """Saves text or bytes as a file and reads it back."""

    def read(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read


@pytest.fixture
def column(read):
    """Reads cells as a column beside another, so that blank ones still make rows."""

    def column(*cells, name="x", separator=",", **options):
        lines = [f'{row}{separator}"{cell}"\n' for row, cell in enumerate(cells)]
        return read(f"row{separator}{name}\n" + "".join(lines), **options)[name]

    return column
