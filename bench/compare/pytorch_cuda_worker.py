"""Training steps in PyTorch on the device that the argument names: eager, or as one CUDA graph."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from problem import Problem
from pytorch_worker import make_loss
from serve import serve_steps

Step = Callable[[], torch.Tensor]
WARM_UP_STEPS = 3


def as_graph(step: Step, optimizer: torch.optim.Optimizer) -> Step:
    """Capturing needs some real steps first. They are undone in place, where the graph looks."""
    parameters = optimizer.param_groups[0]["params"]
    start = [each.detach().clone() for each in parameters]
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(WARM_UP_STEPS):
            step()
    torch.cuda.current_stream().wait_stream(side)
    optimizer.zero_grad()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=side):
        loss = step()
    for parameter, values in zip(parameters, start, strict=True):
        parameter.detach().copy_(values)
        for state in optimizer.state[parameter].values():
            state.zero_()

    def replay(_keeps_tensors_alive: Step = step) -> torch.Tensor:
        graph.replay()
        return loss

    return replay


def make_steps(device: str, request: dict[str, Any]) -> Callable[[int], float]:
    problem = Problem(request["folder"])
    mode, layout = request["variant"].split(", ")

    def on_device(array: Any) -> torch.Tensor:
        is_last = layout == "channels last" and array.ndim == 4
        memory_format = torch.channels_last if is_last else torch.contiguous_format
        return torch.from_numpy(array).to(device).clone(memory_format=memory_format)

    parameters = [
        on_device(each).requires_grad_() for each in problem.parameters(channels_last=True)
    ]
    x, y = on_device(problem.inputs()), on_device(problem.targets())
    y = y if y.is_floating_point() else y.long()
    loss = make_loss(problem)
    optimizer = torch.optim.Adam(
        parameters,
        lr=problem.adam["learning_rate"],
        betas=(problem.adam["beta1"], problem.adam["beta2"]),
        eps=problem.adam["epsilon"],
        fused=True,
        capturable=mode == "graph",
    )

    def eager() -> torch.Tensor:
        optimizer.zero_grad()
        value: torch.Tensor = loss(parameters, x, y)
        value.backward()
        optimizer.step()
        return value.detach()

    step = as_graph(eager, optimizer) if mode == "graph" else eager

    def steps(count: int) -> float:
        for _ in range(count - 1):
            step()
        return step().item()  # the one wait

    return steps


def main(device: str) -> None:
    if device == "cuda" and not torch.cuda.is_available():
        sys.exit(f"PyTorch {torch.__version__} in {sys.executable} finds no CUDA device")
    # TF32 keeps 10 bits of each factor, so its losses would not pass the check.
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    name = torch.cuda.get_device_name() if device == "cuda" else "the CPU"
    serve_steps(f"{torch.__version__} on {name}", partial(make_steps, device))


if __name__ == "__main__":
    main(sys.argv[1])
