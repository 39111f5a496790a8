"""torch.onnx._optimize_trace, as hiddenlayer calls it

hiddenlayer draws a model by running the ONNX exporter's private steps, and nnU-Net uses it to plot its
networks. The step was removed. Calling _optimize_graph in its place only moves the failure to the nodes,
which can no longer be indexed.
"""

import torch.onnx

from pytest_torchcompat.corpus import Case, raises, unavailable, works

CASE = Case(
    sources=[
        "https://github.com/waleedka/hiddenlayer/issues/100",
        "https://github.com/waleedka/hiddenlayer/pull/104",
        "https://github.com/MIC-DKFZ/nnUNet/issues/2087",
    ],
    fix="Take the graph from torch.fx.symbolic_trace, or export the model to ONNX and open the file in a "
    "viewer. For nnU-Net, install the fork of hiddenlayer that its instructions name.",
    right=True,
    expect={
        "<1.4": unavailable("has no attribute '_get_trace_graph'"),
        ">=1.4,<1.12": works(),
        "==1.12": raises("TypeError", r"_jit_pass_onnx_unpack_quantized_weights\(\): incompatible function"),
        ">=1.13": raises("AttributeError", r"module 'torch\.onnx' has no attribute '_optimize_trace'"),
    },
    reported=[
        r"module 'torch\.onnx' has no attribute '_optimize_graph'",
        r"'torch\._C\.Node' object is not subscriptable",
    ],
    fix_works_on=">=1.8",
    devices=["cpu"],
)


def idiom():
    trace, _ = torch.jit._get_trace_graph(torch.nn.ReLU(), (torch.ones(2),))
    graph = torch.onnx._optimize_trace(trace, torch.onnx.OperatorExportTypes.ONNX)  # <- here
    return any("Relu" in node.kind() for node in graph.nodes())


def fix():
    from torch.fx import symbolic_trace

    return any("relu" in node.name for node in symbolic_trace(torch.nn.ReLU()).graph.nodes)
