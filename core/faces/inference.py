"""The one module that imports OpenVINO."""

import sys
from pathlib import Path

from core.faces.picture import Floats, Pixels

# OpenVINO reports usage over the network when imported, unless this module is missing.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import openvino as ov  # noqa: E402

_ONE_THREAD = {
    "INFERENCE_NUM_THREADS": 1,  # processes and cameras already fill the cores
    "ENABLE_CPU_PINNING": False,  # or every process lands on core 0
    "INFERENCE_PRECISION_HINT": "f32",  # or scores would depend on whether the CPU has bfloat16
}


class Network:
    """An ONNX model that takes one 8-bit colour image. Use it from one thread at a time."""

    def __init__(self, path: Path, side: int | None = None, mean: float = 0, scale: float = 1) -> None:
        """`side` fixes the input as a square, which is faster; without it any size is taken.

        The model is given (pixel − mean) ÷ scale.
        """
        core = ov.Core()
        model = core.read_model(path)
        model.reshape({0: [1, 3, side or -1, side or -1]})
        steps = ov.preprocess.PrePostProcessor(model)
        steps.input(0).tensor().set_element_type(ov.Type.u8).set_layout(ov.Layout("NHWC"))
        steps.input(0).preprocess().convert_element_type(ov.Type.f32)
        if (mean, scale) != (0, 1):
            steps.input(0).preprocess().mean(float(mean)).scale(float(scale))
        steps.input(0).model().set_layout(ov.Layout("NCHW"))
        self._request = core.compile_model(steps.build(), "CPU", _ONE_THREAD).create_infer_request()

    def __call__(self, image: Pixels) -> list[Floats]:
        """The outputs in the model's order, without the batch axis. The next call overwrites them."""
        self._request.set_input_tensor(0, ov.Tensor(image[None].copy(), shared_memory=False))
        self._request.infer()
        return [tensor.data[0] for tensor in self._request.output_tensors]
