import subprocess

import pytest


@pytest.fixture
def report(tmp_path):
    """Runs the report on the text of a sales file, and of a refunds file if one is given."""

    def run(sales, refunds=None):
        (tmp_path / "s.csv").write_text(sales)
        command = ["python3", "/app/report.py", str(tmp_path / "s.csv")]
        if refunds is not None:
            (tmp_path / "r.csv").write_text(refunds)
            command += ["--refunds", str(tmp_path / "r.csv")]
        return subprocess.run(command, capture_output=True, text=True, timeout=10)

    return run
