import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.mark.skipif(not shutil.which("node"), reason="THE JAVASCRIPT UNIT TESTS DID NOT RUN: they need Node.js")
def test_the_javascript_unit_tests_pass():
    run = subprocess.run(["node", "--test"], cwd=Path(__file__).parent, capture_output=True, encoding="utf-8")
    assert run.returncode == 0, run.stdout
    assert "pass 0" not in run.stdout
