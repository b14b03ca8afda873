"""Runs Triton's kernels on the simulated GPU, with PyTorch's CPU tensors as the device's."""
