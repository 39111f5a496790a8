"""The package that supplies a module, where the two have different names."""

from __future__ import annotations

_PACKAGES = {
    "absl": "absl-py",
    "attr": "attrs",
    "Bio": "biopython",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python-headless",
    "dateutil": "python-dateutil",
    "dotenv": "python-dotenv",
    "faiss": "faiss-cpu",
    "git": "gitpython",
    "hydra": "hydra-core",
    "ignite": "pytorch-ignite",
    "IPython": "ipython",
    "mpl_toolkits": "matplotlib",
    "ot": "pot",
    "past": "future",
    "PIL": "pillow",
    "pkg_resources": "setuptools<81",
    "pyro": "pyro-ppl",
    "pywt": "pywavelets",
    "ruamel": "ruamel.yaml",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "umap": "umap-learn",
    "yaml": "pyyaml",
}


def package_for(module: str) -> str:
    """A guess, to be shown and never installed unasked."""
    return _PACKAGES.get(module, module)
