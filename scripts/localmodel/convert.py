"""Turns a model in safetensors form into a 16-bit GGUF file.

It covers what SmolLM2 and SmolLM3 need: bfloat16 weights, tied embeddings, plain RoPE and a
byte-level BPE vocabulary. Usage: convert.py MODEL_FOLDER CHAT_TEMPLATE OUTPUT
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy

# By the model's type, which llama.cpp knows by the same name.
PRE_TOKENIZERS = {"llama": "smollm", "smollm3": "smaug-bpe"}


def read_tensors(file: Path) -> Iterator[tuple[str, Any]]:
    """Yields names and float32 arrays. The file is a length, a JSON index and then the data."""
    content = numpy.memmap(file, mode="r")
    start = 8 + int.from_bytes(content[:8].tobytes(), "little")
    index = json.loads(content[8:start].tobytes())
    index.pop("__metadata__", None)
    for name, entry in index.items():
        if entry["dtype"] != "BF16":
            sys.exit(f"'{name}' in '{file}' is {entry['dtype']}; only BF16 is supported")
        first, last = entry["data_offsets"]
        # A bfloat16 is the upper half of a float32.
        halves = content[start + first : start + last].view("<u2")
        yield name, (halves.astype("<u4") << 16).view("<f4").reshape(entry["shape"])


def interleave_halves(weights: Any, heads: int) -> Any:
    """Transformers rotates a head's row i with row i + n/2; llama.cpp rotates neighbours."""
    rows, columns = weights.shape
    return weights.reshape(heads, 2, -1, columns).swapaxes(1, 2).reshape(rows, columns)


def add_shape(writer: Any, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def add_vocabulary(writer: Any, config: dict[str, Any], tokenizer: dict[str, Any]) -> None:
    added = tokenizer["added_tokens"]
    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in added}
    tokens = sorted(ids, key=ids.get)
    kind = gguf.TokenType
    kinds = {t["content"]: kind.CONTROL if t["special"] else kind.USER_DEFINED for t in added}
    merges = [m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(PRE_TOKENIZERS[config["model_type"]])
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.get(token, kind.NORMAL) for token in tokens])
    writer.add_token_merges(merges)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def add_weights(writer: Any, config: dict[str, Any], file: Path) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in read_tensors(file):
        if name.endswith("q_proj.weight"):
            weights = interleave_halves(weights, config["num_attention_heads"])
        elif name.endswith("k_proj.weight"):
            weights = interleave_halves(weights, config["num_key_value_heads"])
        # llama.cpp wants the norms, which are vectors, in 32 bits.
        stored = weights.astype("<f2") if weights.ndim == 2 else weights
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), stored)


def convert(folder: Path, template: Path, output: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    if config["model_type"] not in PRE_TOKENIZERS or config["rope_scaling"]:
        sys.exit(f"'{folder}' is not a Llama or SmolLM3 model with plain RoPE")
    writer = gguf.GGUFWriter(output, config["model_type"], use_temp_file=True)
    writer.add_name(folder.name)
    writer.add_chat_template(template.read_text())
    add_shape(writer, config)
    add_vocabulary(writer, config, json.loads((folder / "tokenizer.json").read_bytes()))
    for file in sorted(folder.glob("*.safetensors")):
        add_weights(writer, config, file)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    convert(*map(Path, sys.argv[1:]))
