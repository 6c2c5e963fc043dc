"""Compiled loops are cached safely where the package and the home folder are read-only."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="tests POSIX permissions")

LOOP = """
from headtrace.arrays import compiled
@compiled
def double(x): return 2 * x
print(double(21), len(double.stats.cache_hits))
"""


@pytest.fixture
def run(tmp_path):
    """Gives a loop's result, and whether it came from a cache."""
    (tmp_path / "loop.py").write_text(LOOP)
    blocked = tmp_path / "__pycache__"
    blocked.touch()  # unlike a permission, a file in a folder's place stops root too
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    environment = os.environ | places | {"TMPDIR": str(tmp_path)}
    command = [sys.executable, tmp_path / "loop.py"]
    return lambda: subprocess.check_output(command, env=environment, text=True).split()


def test_the_cache_goes_to_a_private_temporary_folder(run, tmp_path):
    assert [run(), run()] == [["42", "0"], ["42", "1"]]
    assert (tmp_path / f"headtrace-{os.getuid()}").stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("is_link", [False, True])
def test_a_folder_that_others_could_change_is_not_used(run, tmp_path, is_link):
    folder = tmp_path / f"headtrace-{os.getuid()}"
    if is_link:
        (tmp_path / "elsewhere").mkdir(0o700)
        folder.symlink_to("elsewhere")
    else:
        folder.mkdir()
        folder.chmod(0o777)
    assert run() == ["42", "0"]
    assert not list(folder.iterdir())


def test_numba_starts_without_scipys_linear_algebra_which_can_still_be_imported():
    script = (
        "import gc, sys, headtrace.arrays; headtrace.arrays.start_numba(); assert gc.isenabled();"
        "assert 'scipy.linalg' not in sys.modules; import scipy.linalg"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
