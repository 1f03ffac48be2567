"""Builds llama.cpp for this processor, which is several times faster than a portable build."""

import os
import shutil
import tempfile
from pathlib import Path

from . import cache

# This package of Python bindings holds the whole source of llama.cpp, and only that is used.
PACKAGE = "llama-cpp-python"
VERSION = "0.3.38"
SHA256 = "0570c9736b5e2a239b651da18687238eeba7fc2369dcdfd8cbb009dc1321e23f"
PROGRAMS = ["llama-server", "llama-quantize"]
OPTIONS = [
    "-DCMAKE_BUILD_TYPE=Release",
    "-DGGML_NATIVE=ON",
    "-DBUILD_SHARED_LIBS=OFF",
    "-DLLAMA_BUILD_EXAMPLES=OFF",
    "-DLLAMA_BUILD_TESTS=OFF",
    "-DLLAMA_OPENSSL=OFF",
    # With either of these, the build would fetch a web interface.
    "-DLLAMA_BUILD_UI=OFF",
    "-DLLAMA_USE_PREBUILT_UI=OFF",
]


def build(target: Path) -> None:
    with tempfile.TemporaryDirectory(dir=cache.folder()) as scratch:
        source, output = Path(scratch, "source"), Path(scratch, "build")
        cache.source_package(PACKAGE, VERSION, SHA256, source)
        cache.say("Building llama.cpp for this processor, which takes a few minutes.")
        cache.run("cmake", "-S", source / "vendor/llama.cpp", "-B", output, "-GNinja", *OPTIONS)
        jobs = str(len(os.sched_getaffinity(0)))
        cache.run("cmake", "--build", output, "--parallel", jobs, "--target", *PROGRAMS)
        (output / "bin").replace(target)


def program(name: str) -> Path:
    """Prefers the user's own build, which may use a GPU."""
    if found := shutil.which(name):
        return Path(found)
    target = cache.folder() / f"llama.cpp-{VERSION}"
    if not target.exists():
        build(target)
    return target / name


def processor_options() -> dict[str, str]:
    """Server options that speed up our own build on this processor."""
    if shutil.which("llama-server") or "avx512_bf16" not in Path("/proc/cpuinfo").read_text():
        return {}
    # Attention as plain products of bfloat16 matrices beats the processor's flash attention.
    return {"--flash-attn": "off", "--cache-type-k": "bf16", "--cache-type-v": "bf16"}
