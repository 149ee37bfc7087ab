"""CUDA, its libraries and NVIDIA's driver."""
