"""The small models that we know how to get, best first."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from . import cache, llama

HERE = Path(__file__).parent
HUB = "https://huggingface.co"


@dataclass(frozen=True)
class Model:
    repository: str
    file: str
    gigabytes: float
    temperature: float  # as its makers recommend
    # The files to convert, for a model that its makers publish only as safetensors.
    sources: tuple[str, ...] = ()
    template: Path | None = None  # in place of the model's own

    @property
    def path(self) -> Path:
        return cache.folder() / "models" / self.file

    def url(self, file: str) -> str:
        return f"{HUB}/{self.repository}/resolve/main/{file}"


MODELS = {
    "qwen3-4b": Model("Qwen/Qwen3-4B-GGUF", "Qwen3-4B-Q4_K_M.gguf", 2.5, 0.6),
    "smollm3-3b": Model(
        "HuggingFaceTB/SmolLM3-3B",
        "SmolLM3-3B-Q4_0.gguf",
        6.2,
        0.6,
        ("chat_template.jinja", *(f"model-0000{n}-of-00002.safetensors" for n in (1, 2))),
    ),
    "qwen3-1.7b": Model("Qwen/Qwen3-1.7B-GGUF", "Qwen3-1.7B-Q8_0.gguf", 1.8, 0.6),
    "smollm2-1.7b": Model(
        "HuggingFaceTB/SmolLM2-1.7B-Instruct",
        "SmolLM2-1.7B-Instruct-Q4_0.gguf",
        3.4,
        0.2,
        ("model.safetensors",),
        HERE / "smollm2.jinja",  # its own has no tools
    ),
}


def convert(model: Model) -> None:
    source = model.path.with_name(model.repository.split("/")[1])
    for name in ("config.json", "tokenizer.json", *model.sources):
        cache.download(model.url(name), source / name)
    python, quantize = cache.python(), llama.program("llama-quantize")
    template = model.template or source / "chat_template.jinja"
    cache.say(f"Converting it to GGUF, which takes {2 * model.gigabytes:.0f} GB more for a while.")
    cache.run(python, HERE / "convert.py", source, template, source / "f16.gguf")
    # Of the 4-bit formats, llama.cpp has its fastest processor code for this one.
    cache.run(quantize, source / "f16.gguf", cache.unfinished(model.path), "Q4_0")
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
            if model.sources:
                convert(model)
            else:
                cache.download(model.url(model.file), model.path)
            return model
        except cache.RefusedError as error:
            cache.say(f"{error}.")
    raise cache.SetupError(
        "no model could be downloaded; start LM Studio, llama-server or Ollama with one of yours"
    )
