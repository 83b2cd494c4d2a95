"""The analyst's tutorial is in shell commands, which test_docs.py does not run."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).parent.parent / "docs/tutorial-analyst.md"
PROGRAMS = {"python": [sys.executable], "bnkit": [sys.executable, "-m", "bnkit"]}


def test_the_commands_print_what_the_page_says(tmp_path):
    page, printed = PAGE.read_text("utf-8"), ""
    for command in re.findall(r"^```sh\n(.*)\n```", page, re.MULTILINE):
        program, *arguments = shlex.split(command)
        printed += subprocess.check_output(
            PROGRAMS[program] + arguments, cwd=tmp_path, encoding="utf-8"
        )
    assert re.search(r"> (\d+ of the .*)", page)[1] in printed
    ratio = re.search(r"have (\S+) times the risk .* interval of (\S+ to \S+)\.", page)
    assert f"{ratio[1]} ({ratio[2]})" in printed
    rows = re.search(r"(\d+) of the (\d+) such rows", page)
    assert f"{rows[1]} of {rows[2]} matching rows" in printed
    assert (tmp_path / "predictions.csv").exists()
