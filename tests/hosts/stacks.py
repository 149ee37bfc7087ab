"""A host's packages of one vendor's stack, told by words in their names."""

ROCM = ("rocm", "rocr", "roct", "rocblas", "hip", "hsa", "miopen", "rccl", "comgr")
CUDA = ("cuda", "cudnn", "cublas", "nvidia")


def stack_of(host, words):
    return {name: version for name, version in host.packages().items() if any(w in name for w in words)}
