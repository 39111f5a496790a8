"""A package's kernels, written for another Triton

Each torch brings its own series of Triton, whose language and internals change from one to the next. A
package with kernels of its own then fails on a torch that is older or newer than it expects. The case
rewrites a kernel's source, as older releases of xformers and Whisper do.
"""

from pytest_torchcompat.corpus import Case, raises, works

CASE = Case(
    sources=[
        "https://github.com/facebookresearch/xformers/issues/1299",
        "https://github.com/yuvraj108c/ComfyUI-Whisper/issues/48",
        "https://github.com/state-spaces/mamba/issues/219",
        "https://github.com/foundation-model-stack/fms-acceleration/issues/56",
    ],
    fix="Use a release of the package that was made for your torch, or the torch that the package asks for. "
    "Changing Triton alone can break torch.compile. In your own code, set a kernel's source with "
    "_unsafe_update_src where that exists, and wrap its globals in tl.constexpr().",
    right=True,
    expect={
        "<2.7": works(),
        ">=2.7,<2.9": raises(
            "AttributeError", r"Cannot set attribute 'src' directly\. Use '_unsafe_update_src"
        ),
        ">=2.9": raises(
            "TypeError", r"JITCallable\._set_src\(\) takes 1 positional argument but 2 were given"
        ),
    },
    reported=[
        # Only names that came or went, since any other is as likely a slip.
        r"module 'triton\.language' has no attribute '(cast|math|libdevice|extra|cumsum|associative_scan|"
        r"constexpr_function|(_experimental_)?make_tensor_descriptor|_experimental_descriptor_(load|store)|"
        r"make_block_ptr|static_range|dot_scaled|gather|assume)'",
        r"dot\(\) got an unexpected keyword argument '(trans_a|trans_b|input_precision)'",
        r"autotune\(\) got an unexpected keyword argument '(use_cuda_graph|restore_value|cache_results)'",
        "Triton kernels can only access global variables that are",
    ],
    other_causes="The kernel is your own, and has not run on any Triton yet.",
    needs_modules=["triton"],
    slow=True,
    devices=["cpu"],
)


def template(pointer):
    return pointer + 1


def idiom():
    import triton

    kernel = triton.jit(template)
    kernel.src = kernel.src.replace("+ 1", "+ 2")  # <- here
    return "+ 2" in kernel.src


def fix():
    import triton

    kernel = triton.jit(template)
    source = kernel.src.replace("+ 1", "+ 2")
    if hasattr(kernel, "_unsafe_update_src"):
        kernel._unsafe_update_src(source)
    else:
        kernel.src = source
    return "+ 2" in kernel.src
