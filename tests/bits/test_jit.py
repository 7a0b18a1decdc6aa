import subprocess
import sys

KERNELS = """
from xbmad_bench.bits.jit import kernel, step
from xbmad_bench.bits.words import never_inline

def multiplier(factor):
    @step
    def multiply(x):
        never_inline()
        return factor * x
    return multiply

twice, thrice = multiplier(2), multiplier(3)

@kernel
def double(x):
    return twice(x)

@kernel
def triple(x):
    return thrice(x)
"""


def test_kernels_that_two_processes_compiled_keep_their_own_steps(tmp_path):
    (tmp_path / "kernels.py").write_text(KERNELS)

    def printed(calls):
        words = [sys.executable, "-c", f"from kernels import *; print({calls})"]
        return subprocess.check_output(words, cwd=tmp_path, text=True).split()

    assert printed("double(5)") == ["10"]
    assert printed("triple(5)") == ["15"]
    assert printed("double(5), triple(5)") == ["10", "15"]
