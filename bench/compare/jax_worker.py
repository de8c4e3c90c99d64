"""Training steps in JAX, in NHWC with donated buffers: one step a call, or a loop inside jit."""

import jax
import jax.numpy as jnp
from jax import lax

from problem import Problem, run_layers
from serve import serve_steps

ACTIVATIONS = {"Relu": jax.nn.relu, "Tanh": jnp.tanh}


def max_pool(layer, tensors, x):
    """By reshaping: the gradient of reduce_window is much slower on a CPU."""
    batch, height, width, channels = x.shape
    down, across = layer["kernel"]
    rows, columns = height // down, width // across
    whole_windows = x[:, : rows * down, : columns * across]
    return whole_windows.reshape(batch, rows, down, columns, across, channels).max(axis=(2, 4))


def convolve(layer, tensors, x):
    weights, *biases = tensors
    padding = list(zip(layer["before"], layer["after"]))
    layouts = ("NHWC", "HWIO", "NHWC")
    x = lax.conv_general_dilated(
        x, weights, layer["stride"], padding, None, None, layouts, layer["groups"]
    )
    return sum(biases, x)


def batch_norm(layer, tensors, x):
    centered = x - x.mean((0, 1, 2))
    variance = jnp.square(centered).mean((0, 1, 2))
    return centered * lax.rsqrt(variance + 1e-5) * tensors[0] + tensors[1]


def lstm_cell(state, projected, recurrent):
    i, f, g, o = jnp.split(projected + recurrent, 4, axis=1)
    cell = jax.nn.sigmoid(f) * state[1] + jax.nn.sigmoid(i) * jnp.tanh(g)
    return jax.nn.sigmoid(o) * jnp.tanh(cell), cell


def gru_cell(state, projected, recurrent):
    (x_r, x_z, x_n), (h_r, h_z, h_n) = (jnp.split(each, 3, 1) for each in (projected, recurrent))
    update = jax.nn.sigmoid(x_z + h_z)
    return ((1 - update) * jnp.tanh(x_n + jax.nn.sigmoid(x_r + h_r) * h_n) + update * state[0],)


def recur(layer, tensors, x):
    input_weights, weights, input_biases, biases = tensors
    cell, parts = {"Lstm": (lstm_cell, 2), "Gru": (gru_cell, 1)}[layer["kind"]]

    def step(state, projected):
        state = cell(state, projected, state[0] @ weights + biases)
        return state, state[0]

    zeros = (jnp.zeros((len(x), len(weights))),) * parts
    steps = lax.scan(step, zeros, x[:, 0].swapaxes(0, 1) @ input_weights + input_biases)[1]
    return steps.swapaxes(0, 1)[:, None]


LAYERS = {
    "Lstm": recur,
    "Gru": recur,
    "Dense": lambda layer, tensors, x: x @ tensors[0] + tensors[1],
    "Conv": convolve,
    "BatchNorm": batch_norm,
    "MaxPool": max_pool,
    "GlobalAvgPool": lambda layer, tensors, x: x.mean((1, 2)),
    "Flatten": lambda layer, tensors, x: x.reshape(len(x), -1),
    "Apply": lambda layer, tensors, x: x,
}


def apply(layer, tensors, x):
    x = LAYERS[layer["kind"]](layer, tensors, x)
    return ACTIVATIONS[layer["activation"]](x) if "activation" in layer else x


def burgers(network, points):
    along_x, along_t = (jnp.broadcast_to(axis, points.shape) for axis in jnp.eye(2))
    jvp = jax.jvp
    (u, u_x), (_, u_xx) = jvp(lambda at: jvp(network, (at,), (along_x,)), (points,), (along_x,))
    u_t = jvp(network, (points,), (along_t,))[1]
    return jnp.mean(jnp.square(u_t + u * u_x - 0.003 * u_xx))


def make_step(problem):
    adam = problem.adam
    beta1, beta2 = adam["beta1"], adam["beta2"]

    def loss(parameters, x, y):
        def network(inputs):
            return run_layers(problem.layers, iter(parameters), inputs, apply)

        if problem.loss == "burgers":
            return burgers(network, x)
        outputs = network(x).reshape(len(x), -1)
        if problem.loss == "squared":
            return jnp.mean(jnp.square(outputs - y))
        return -jnp.mean(jnp.take_along_axis(jax.nn.log_softmax(outputs), y[:, None], axis=1))

    def step(state, x, y):
        _, decay1, decay2, parameters, firsts, seconds = state
        value, gradients = jax.value_and_grad(loss)(parameters, x, y)
        decay1, decay2 = decay1 * beta1, decay2 * beta2
        step_size, root_scale = adam["learning_rate"] / (1 - decay1), lax.rsqrt(1 - decay2)
        firsts = [beta1 * m + (1 - beta1) * g for m, g in zip(firsts, gradients)]
        seconds = [beta2 * v + (1 - beta2) * g * g for v, g in zip(seconds, gradients)]
        parameters = [
            p - step_size * m / (jnp.sqrt(v) * root_scale + adam["epsilon"])
            for p, m, v in zip(parameters, firsts, seconds)
        ]
        return value, decay1, decay2, parameters, firsts, seconds

    return step


def make_steps(request):
    problem = Problem(request["folder"])
    inputs = problem.inputs()
    x = jax.device_put(inputs.transpose(0, 2, 3, 1).copy() if inputs.ndim == 4 else inputs)
    y = jax.device_put(problem.targets())
    parameters = [
        each.transpose(2, 3, 1, 0) if each.ndim == 4 else each.T
        for each in problem.parameters(channels_last=True)
    ]
    zeros = [0 * each for each in parameters]
    one = inputs.dtype.type(1)
    state = jax.tree.map(
        lambda each: jax.device_put(each.copy()), (one, one, one, parameters, zeros, zeros)
    )
    step = make_step(problem)

    def loop(state, x, y, count):
        return lax.fori_loop(0, count, lambda _, state: step(state, x, y), state)

    looped = {"jit": False, "looped": True}[request["variant"]]
    compiled = jax.jit(loop if looped else step, donate_argnums=0)

    def steps(count):
        nonlocal state
        if looped:
            state = compiled(state, x, y, count)
        else:
            for _ in range(count):
                state = compiled(state, x, y)
        return jax.block_until_ready(state)[0]

    return steps


if __name__ == "__main__":
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    serve_steps(jax.__version__, make_steps)
