"""Records what each call of torch takes and gives. Its modules import torch, so they are loaded after it."""
