"""What this processor can do, where that decides which operators a graph is built from."""

import numpy as np

_BLOCKWISE_FEATURES = {"ASIMDDP", "AVX2", "X86_V3"}  # from 2.4, NumPy counts AVX2 under X86_V3


def has_blockwise_kernels() -> bool:
    """Whether onnxruntime multiplies by blockwise weights (MatMulNBits) as integers here.

    That takes AVX2 on x86, or ARM's dot product, which a Raspberry Pi 3 or 4 lacks. Without
    either, it expands the weights to float32 on every call.
    """
    features = np.show_config(mode="dicts")["SIMD Extensions"]
    present = {*features.get("baseline", ()), *features.get("found", ())}
    return bool(present & _BLOCKWISE_FEATURES)
