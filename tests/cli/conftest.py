import io
from typing import NamedTuple

import pandas as pd
import pytest

from bnkit.cli import main


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def table(self):
        return pd.read_csv(io.StringIO(self.out))


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    """Runs the command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        with pytest.raises(SystemExit) as ending:
            main([*line.split(), *map(str, more)])
        out, err = capfd.readouterr()
        return Outcome(
            ending.value.code,
            out,
            "".join(
                e for e in err.splitlines(True) if "..." not in e[-4:] and "Compiling" not in e
            ),
        )

    return run
