"""How each library's worker is started, and with which settings."""

from pathlib import Path

from process import Process

HERE = Path(__file__).parent

# The peers allocate in every step. Without this, glibc hands large blocks back to the system, and
# each step pays for fresh pages.
KEEP_MEMORY = {
    "GLIBC_TUNABLES": "glibc.malloc.mmap_max=0:glibc.malloc.arena_max=1"
    f":glibc.malloc.trim_threshold={2**40}"
}


def recipes(peers, programs, threads):
    """The command and the environment variables of each worker."""
    openmp = {"OMP_NUM_THREADS": str(threads), "OMP_PROC_BIND": "close"}
    pytorch = {
        **KEEP_MEMORY,
        **openmp,
        # conda-forge keeps SLEEF apart from libtorch. Unless compiled code finds it, torch.compile
        # silently falls back to scalar loops.
        "LD_PRELOAD": str(peers / "pytorch-mkl/lib/libsleef.so.3"),
        "TORCHINDUCTOR_CACHE_DIR": str(peers / "cache/pytorch"),
        "TORCHINDUCTOR_COMPILE_THREADS": "1",
    }
    jax = {
        **KEEP_MEMORY,
        "JAX_COMPILATION_CACHE_DIR": str(peers / "cache/jax"),
        "JAX_PLATFORMS": "cpu",
        "OPENBLAS_NUM_THREADS": "1",  # NumPy's, which is not timed
        "XLA_FLAGS": f"--xla_cpu_multi_thread_eigen={str(threads > 1).lower()}"
        " --xla_cpu_prefer_vector_width=512",
    }

    def python(environment, script):
        return [peers / environment / "bin/python", HERE / script]

    return {
        "kinglet": ([programs / "kinglet_worker"], {}),
        "pytorch-mkl": (python("pytorch-mkl", "pytorch_worker.py"), pytorch),
        "pytorch-openblas": (python("pytorch-openblas", "pytorch_worker.py"), pytorch),
        "jax": (python("jax", "jax_worker.py"), jax),
        "onnxruntime": ([programs / "onnxruntime_worker"], {}),
        "onednn": ([programs / "onednn_worker"], {**KEEP_MEMORY, **openmp}),
    }


class Workers(dict):
    """The workers for one set of processors, by name. Each starts when it is first needed."""

    def __init__(self, peers, programs, processors):
        self.recipes = recipes(peers, programs, len(processors))
        self.processors = processors

    def __missing__(self, name):
        self[name] = Process(name, *self.recipes[name], self.processors)
        return self[name]

    def close(self):
        for worker in self.values():
            worker.close()
