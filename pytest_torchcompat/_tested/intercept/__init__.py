"""What simulated CUDA and the tracer of drift share: seeing every call of torch, in every thread."""
