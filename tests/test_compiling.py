import os
import subprocess
import sys
from pathlib import Path

# A leaf that was returned an array would never free it.
COUNT_ARRAYS = """
import gc
from numba.core.runtime import rtsys
from scalewright import check, generalise
from tests.support import helsinki, random_scene

def unfreed():
    for buildings, roads in [helsinki(), *map(random_scene, range(5))]:
        generalise(buildings, roads=roads, scale=25_000)
        check(buildings, roads=roads, scale=25_000)
    gc.collect()
    counts = rtsys.get_allocation_stats()
    return counts.alloc - counts.free

first = unfreed()
print(unfreed() - first)
"""


def python(code, **environment):
    command, root = [sys.executable, "-c", code], Path(__file__).parents[1]
    options = {"cwd": root, "env": os.environ | environment, "capture_output": True, "text": True}
    return subprocess.run(command, check=True, **options).stdout.strip()


def test_the_kernels_free_every_array():
    assert python(COUNT_ARRAYS, NUMBA_NRT_STATS="1") == "0"


def test_a_kernel_is_cached_where_it_can_be_and_runs_where_it_cannot(tmp_path):
    code = (
        "from scalewright.compiling import is_cached; from scalewright.geometry import vectors;"
        "print(is_cached(vectors.__name__), vectors.norm(3 + 4j), is_cached(vectors.__name__))"
    )
    assert python(code, SCALEWRIGHT_CACHE=str(tmp_path)) == "False 5.0 True"
    (tmp_path / "file").touch()
    assert python(code, SCALEWRIGHT_CACHE=str(tmp_path / "file")) == "False 5.0 False"
