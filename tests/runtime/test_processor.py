import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from voxken.runtime.processor import has_blockwise_kernels

ASK = "from voxken.runtime.processor import *; print(has_blockwise_kernels())"


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc/cpuinfo")
def test_the_answer_agrees_with_linux():
    flags = set(Path("/proc/cpuinfo").read_text().split())
    assert has_blockwise_kernels() == bool(flags & {"avx2", "asimddp"})


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere NumPy may need a dot product")
def test_a_processor_with_only_numpys_baseline_has_no_blockwise_kernels():
    found = np.show_config(mode="dicts")["SIMD Extensions"].get("found", ())
    environment = os.environ | {"NPY_DISABLE_CPU_FEATURES": " ".join(found)}
    assert subprocess.check_output([sys.executable, "-c", ASK], env=environment).strip() == b"False"
