"""Running a network with ONNX Runtime, on CUDA where it is present. It needs no PyTorch."""

import numpy as np
import onnxruntime

from scalewright.errors import InputError

_CUDA, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"


class Runtime:
    def __init__(self, graph: np.ndarray) -> None:
        options = onnxruntime.SessionOptions()
        # The caller's threads run passes side by side, and a process may fork after loading.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        providers: list[object] = [_CPU]
        if _CUDA in onnxruntime.get_available_providers():
            onnxruntime.preload_dlls()
            cuda = {"use_tf32": 0, "cudnn_conv_algo_search": "HEURISTIC"}
            providers.insert(0, (_CUDA, cuda))
        try:
            self._session = onnxruntime.InferenceSession(graph.tobytes(), options, providers)
        except Exception as error:  # its errors share no narrower base
            raise InputError(f"The model's network is damaged: {error}") from None
        # The list of available providers names CUDA even where there is no GPU.
        self.device = "cuda" if _CUDA in self._session.get_providers() else "cpu"

    def logits(self, **inputs: np.ndarray) -> np.ndarray:
        return self._session.run(None, inputs)[0]
