import pytest

import bnkit


@pytest.fixture
def read(tmp_path):
    """Load text or bytes as a file with the given suffix."""

    def read(suffix, content):
        path = tmp_path / f"network{suffix}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return bnkit.load(path)

    return read
