"""Turns a download of SmolLM3 or Granite 3 into a BF16 GGUF, with `pip install gguf numpy` and no PyTorch.

    python convert.py FOLDER OUT.gguf
"""
import json
import sys
from pathlib import Path

import gguf
import numpy as np

folder, out = Path(sys.argv[1]), sys.argv[2]
config = json.loads((folder / "config.json").read_text())
heads, kv_heads, layers = config["num_attention_heads"], config["num_key_value_heads"], config["num_hidden_layers"]

# The architecture.
family = config["model_type"]
writer = gguf.GGUFWriter(out, family)
writer.add_block_count(layers)
writer.add_context_length(config["max_position_embeddings"])
writer.add_embedding_length(config["hidden_size"])
writer.add_feed_forward_length(config["intermediate_size"])
writer.add_head_count(heads)
writer.add_head_count_kv(kv_heads)
writer.add_rope_freq_base(config["rope_theta"])
writer.add_rope_dimension_count(config["hidden_size"] // heads)
writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
writer.add_vocab_size(config["vocab_size"])
if family == "granite":
    writer.add_attention_scale(config["attention_multiplier"])
    writer.add_embedding_scale(config["embedding_multiplier"])
    writer.add_residual_scale(config["residual_multiplier"])
    writer.add_logit_scale(config["logits_scaling"])

# The tokenizer. The chat template is in the Modelfile.
tokenizer = json.loads((folder / "tokenizer.json").read_text())
entries = {id: (text, gguf.TokenType.NORMAL) for text, id in tokenizer["model"]["vocab"].items()}
for added in tokenizer["added_tokens"]:
    entries[added["id"]] = (added["content"], gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED)
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre({"smollm3": "smaug-bpe", "granite": "refact"}[family])
writer.add_token_list([entries[id][0] for id in range(len(entries))])
writer.add_token_types([entries[id][1] for id in range(len(entries))])
writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
writer.add_bos_token_id(config["bos_token_id"])
writer.add_eos_token_id(config["eos_token_id"])
writer.add_add_bos_token(False)

# The weights. A safetensors file is the length of its header, the header as JSON, and then the data.
names = gguf.get_tensor_name_map(gguf.MODEL_ARCH[family.upper()], layers)
for shard in sorted(folder.glob("*.safetensors")):
    raw = np.memmap(shard, np.uint8, "r")
    start = 8 + int(raw[:8].view("<u8")[0])
    for name, entry in json.loads(raw[8:start].tobytes()).items():
        if name == "__metadata__":
            continue
        first, last = entry["data_offsets"]
        bits = raw[start + first : start + last].view("<u2").reshape(entry["shape"])
        # llama.cpp wants each head's two rotary halves interleaved.
        if count := {"q_proj": heads, "k_proj": kv_heads}.get(name.split(".")[-2]):
            bits = bits.reshape(count, 2, -1, bits.shape[1]).swapaxes(1, 2).reshape(bits.shape)
        target = names.get_name(name, try_suffixes=(".weight",))
        if bits.ndim == 1:
            writer.add_tensor(target, (bits.astype(np.uint32) << 16).view(np.float32))
        else:
            writer.add_tensor(target, bits, raw_dtype=gguf.GGMLQuantizationType.BF16)

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
