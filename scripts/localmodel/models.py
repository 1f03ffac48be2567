"""The small tool-calling models that we know how to get, best first."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from . import cache

HERE = Path(__file__).parent
HUB = "https://huggingface.co"


@dataclass(frozen=True)
class Model:
    repository: str
    file: str
    gigabytes: float
    temperature: float  # as its makers recommend
    # Set for a model published only as safetensors, and without tools in its chat template.
    template: Path | None = None

    @property
    def path(self) -> Path:
        return cache.folder() / "models" / self.file

    def url(self, file: str) -> str:
        return f"{HUB}/{self.repository}/resolve/main/{file}"


MODELS = {
    "qwen3-1.7b": Model("Qwen/Qwen3-1.7B-GGUF", "Qwen3-1.7B-Q8_0.gguf", 1.8, 0.6),
    "qwen3-0.6b": Model("Qwen/Qwen3-0.6B-GGUF", "Qwen3-0.6B-Q8_0.gguf", 0.6, 0.6),
    "qwen2.5-1.5b": Model(
        "Qwen/Qwen2.5-1.5B-Instruct-GGUF", "qwen2.5-1.5b-instruct-q4_k_m.gguf", 1.1, 0.7
    ),
    "smollm2-1.7b": Model(
        "HuggingFaceTB/SmolLM2-1.7B-Instruct",
        "SmolLM2-1.7B-Instruct-Q4_K_M.gguf",
        3.4,
        0.2,
        HERE / "smollm2.jinja",
    ),
}


def convert(model: Model, template: Path) -> None:
    source = model.path.with_name(model.repository.split("/")[1])
    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        cache.download(model.url(name), source / name)
    about = "the converter's Python packages (about 80 MB to download)"
    tools = cache.environment("convert", about, ["python=3.12", "pip"], ["gguf<1", "numpy<3"])
    quantize = cache.llama_program("llama-quantize")
    cache.say(f"Converting it to GGUF, which takes {2 * model.gigabytes:.0f} GB more for a while.")
    cache.run(tools / "python", HERE / "convert.py", source, template, source / "f16.gguf")
    cache.run(quantize, source / "f16.gguf", cache.unfinished(model.path), "Q4_K_M")
    cache.unfinished(model.path).replace(model.path)
    shutil.rmtree(source)


def obtain(choices: list[Model]) -> Model:
    """The first of `choices` that is cached, or else the first that can be downloaded."""
    for model in choices:
        if model.path.exists():
            return model
    for model in choices:
        cache.say(f"Downloading {model.repository} ({model.gigabytes} GB) to {model.path.parent}.")
        try:
            if model.template:
                convert(model, model.template)
            else:
                cache.download(model.url(model.file), model.path)
            return model
        except cache.RefusedError as error:
            cache.say(f"{error}.")
    raise cache.SetupError(
        "no model could be downloaded; start LM Studio, llama-server or Ollama with one of yours"
    )
