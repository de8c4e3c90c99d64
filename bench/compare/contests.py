"""What is compared: each contest is one piece of work, with the entrants that do it."""

from typing import NamedTuple


class Entrant(NamedTuple):
    column: str  # shows the best of its entrants
    worker: str
    variant: str


class Contest(NamedTuple):
    part: str
    subject: dict  # as kinglet_problem.hpp describes
    task: str
    threads: int
    peers: list

    @property
    def key(self):
        batch = f" at batch {self.subject['batch']}" if self.part == "batches" else ""
        return f"{self.part}: {self.subject['name']}{batch}, {self.task}, threads {self.threads}"


KINGLET = Entrant("Kinglet", "kinglet", "default")
EAGER = [Entrant("PyTorch eager", f"pytorch-{blas}", "eager") for blas in ("mkl", "openblas")]
COMPILED = Entrant("torch.compile", "pytorch-mkl", "compiled")
COMPILED_ONCE = Entrant("torch.compile", "pytorch-mkl", "compiled for any batch")
JAX = Entrant("JAX", "jax", "jit")
JAX_LOOPED = Entrant("JAX", "jax", "looped")
ONNX_RUNTIME = [Entrant("ONNX Runtime", "onnxruntime", each) for each in ("plain", "blocked")]
ONEDNN = [Entrant("oneDNN", "onednn", each) for each in ("whole", "tiled")]

PARTS = ["steps", "batches", "prediction", "kernels"]
CONVOLUTIONAL = ["opnorm", "lenet", "cnn64", "resnet8", "keywords"]
# torch.compile takes neither nn.LSTM and nn.GRU nor the derivative of a backward pass.
UNCOMPILED = ["burgers", "amp", "tagger"]
WORKLOADS = [*CONVOLUTIONAL, "mlp784", "wide", "matexp", "tiny", *UNCOMPILED]
BATCHES = {
    "matexp": [1, 16, 64, 512],
    "lenet": [1, 4, 16, 64, 512],
    "photo": [1, 2, 3, 4, 8, 16],
    "sound": [1, 2, 3, 4, 8, 16],
}
PASSES = ["forward", "input_gradient", "weight_gradient"]
KERNEL_BATCH = 128

# Input shape, outputs and, for a Conv, kernel. The last of each kind is in no workload.
LAYERS = [
    ([784], 1024, None),
    ([784], 128, None),
    ([256], 120, None),
    ([32], 16, None),
    ([301], 77, None),
    ([64, 6, 6], 64, 3),
    ([1, 28, 28], 6, 5),
    ([6, 12, 12], 16, 5),
    ([3, 64, 64], 16, 3),
    ([16, 31, 31], 32, 3),
    ([19, 13, 13], 23, 3),
]


def layer_subject(shape, outputs, kernel):
    layer = f"Conv<{outputs},{kernel}>" if kernel else f"Dense<{outputs}>"
    name = f"{layer} on {'x'.join(map(str, shape))}"
    subject = {"name": name, "input": shape, "outputs": outputs, "batch": KERNEL_BATCH}
    return {**subject, "kernel": kernel} if kernel else subject


def contests(threads):
    for name in WORKLOADS:
        # XLA's convolutions are several times slower inside a loop.
        jax = [JAX] if name in CONVOLUTIONAL else [JAX, JAX_LOOPED]
        compiled = [] if name in UNCOMPILED else [COMPILED]
        yield Contest("steps", {"name": name}, "step", threads, [*EAGER, *compiled, *jax])
    for name, batches in BATCHES.items():
        for batch in batches:
            subject = {"name": name, "batch": batch}
            yield Contest("batches", subject, "step", threads, [*EAGER, COMPILED_ONCE, JAX])
    if threads > 1:
        return
    for name in ("matexp", "policy", "lenet", "keywords"):
        yield Contest("prediction", {"name": name, "batch": 1}, "predict", 1, ONNX_RUNTIME)
    for layer in LAYERS:
        for task in PASSES:
            yield Contest("kernels", layer_subject(*layer), task, 1, ONEDNN)
