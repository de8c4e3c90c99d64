"""Training steps in PyTorch: eager with fused Adam, or the whole step as one compiled graph."""

import os

import torch
import torch._inductor.config
import torch.nn.functional as F

from problem import Problem, run_layers
from serve import serve_steps

ACTIVATIONS = {"Relu": torch.relu_, "Tanh": torch.tanh_}
LOSSES = {"cross_entropy": F.cross_entropy, "squared": F.mse_loss}


def convolve(layer, tensors, x):
    before, after = layer["before"], layer["after"]
    if before != after:
        x, before = F.pad(x, (before[1], after[1], before[0], after[0])), 0
    return F.conv2d(x, *tensors, stride=layer["stride"], padding=before, groups=layer["groups"])


def recur(layer, tensors, x):
    """What nn.LSTM and nn.GRU call."""
    zeros = x.new_zeros(1, len(x), layer["output"][0])
    run, state = (torch.lstm, (zeros, zeros)) if layer["kind"] == "Lstm" else (torch.gru, zeros)
    steps = run(x[:, :, 0].permute(2, 0, 1), state, tensors, True, 1, 0.0, True, False, False)[0]
    return steps.permute(1, 2, 0)[:, :, None]


LAYERS = {
    "Lstm": recur,
    "Gru": recur,
    "Dense": lambda layer, tensors, x: F.linear(x, *tensors),
    "Conv": convolve,
    "BatchNorm": lambda layer, tensors, x: F.batch_norm(x, None, None, *tensors, training=True),
    "MaxPool": lambda layer, tensors, x: F.max_pool2d(x, layer["kernel"]),
    "GlobalAvgPool": lambda layer, tensors, x: x.mean((2, 3)),
    "Flatten": lambda layer, tensors, x: x.permute(0, 2, 3, 1).flatten(1),
    "Apply": lambda layer, tensors, x: x,
}


def apply(layer, tensors, x):
    x = LAYERS[layer["kind"]](layer, tensors, x)
    return ACTIVATIONS[layer["activation"]](x) if "activation" in layer else x


def burgers(network, points):
    def gradient(values):
        return torch.autograd.grad(values.sum(), points, create_graph=True)[0].unbind(1)

    points = points.detach().requires_grad_()
    u = network(points)[:, 0]
    u_x, u_t = gradient(u)
    return (u_t + u * u_x - 0.003 * gradient(u_x)[0]).square().mean()


def make_loss(problem):
    def loss(parameters, x, y):
        def network(inputs):
            return run_layers(problem.layers, iter(parameters), inputs, apply)

        if problem.loss == "burgers":
            return burgers(network, x)
        return LOSSES[problem.loss](network(x).flatten(1), y)

    return loss


def eager_step(problem, parameters, x, y):
    loss = make_loss(problem)
    adam = problem.adam
    optimizer = torch.optim.Adam(
        [each.requires_grad_() for each in parameters],
        lr=adam["learning_rate"],
        betas=(adam["beta1"], adam["beta2"]),
        eps=adam["epsilon"],
        fused=True,
    )

    def step():
        optimizer.zero_grad()
        value = loss(parameters, x, y)
        value.backward()
        optimizer.step()
        return value.detach()

    return step


def compiled_step(problem, parameters, x, y):
    """Adam is written out, since autograd's engine and torch.optim would each split the graph."""
    from torch._inductor.cpu_vec_isa import pick_vec_isa  # an older PyTorch may lack it

    if not pick_vec_isa():
        raise RuntimeError("torch.compile cannot build vector code here, and would be slowed")
    gradient_and_loss = torch.func.grad_and_value(make_loss(problem))
    rate, beta1, beta2, epsilon = (
        problem.adam[name] for name in ("learning_rate", "beta1", "beta2", "epsilon")
    )

    @torch.compile(fullgraph=True, dynamic=False)
    def step(parameters, firsts, seconds, decays, scales, x, y):
        gradients, value = gradient_and_loss(parameters, x, y)
        step_size, root_scale = scales
        for parameter, gradient, first, second in zip(parameters, gradients, firsts, seconds):
            first.mul_(beta1).add_(gradient, alpha=1 - beta1)
            second.mul_(beta2).add_(gradient * gradient, alpha=1 - beta2)
            parameter.sub_(step_size * first / (second.sqrt() * root_scale + epsilon))
        # For the next step: computed before the loops, they would be fused into each of them.
        step_size.copy_(rate / (1 - decays[0].mul_(beta1)))
        root_scale.copy_(torch.rsqrt(1 - decays[1].mul_(beta2)))
        return value

    firsts, seconds = ([torch.zeros_like(each) for each in parameters] for _ in range(2))
    decays = [torch.tensor(beta1), torch.tensor(beta2)]
    scales = [rate / (1 - decays[0]), torch.rsqrt(1 - decays[1])]
    return lambda: step(parameters, firsts, seconds, decays, scales, x, y)


def to_tensor(array):
    layout = torch.channels_last if array.ndim == 4 else torch.contiguous_format
    return torch.from_numpy(array).clone(memory_format=layout)


def make_steps(request):
    problem = Problem(request["folder"])
    parameters = [to_tensor(each) for each in problem.parameters(channels_last=True)]
    x, y = to_tensor(problem.inputs()), to_tensor(problem.targets())
    if not y.is_floating_point():
        y = y.long()
    if request["variant"] == "compiled for any batch" and problem.batch > 1:
        torch._dynamo.mark_dynamic(x, 0)
        torch._dynamo.mark_dynamic(y, 0)
    step = (eager_step if request["variant"] == "eager" else compiled_step)(
        problem, parameters, x, y
    )

    def steps(count):
        for _ in range(count):
            loss = step()
        return loss

    return steps


if __name__ == "__main__":
    torch.set_flush_denormal(True)  # before any thread starts, so that each inherits it
    torch.set_num_threads(int(os.environ["OMP_NUM_THREADS"]))
    torch.set_num_interop_threads(1)
    torch._dynamo.config.recompile_limit = 256
    torch._inductor.config.cpp_wrapper = True
    torch._inductor.config.cpp.use_decompose_tanh = True  # by exp, which is faster
    serve_steps(torch.__version__, make_steps)
