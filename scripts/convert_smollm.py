"""Converts SmolLM2 in ./model to smol.gguf with no PyTorch, for check_llama_server.py."""

import json
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401  (lets NumPy read bfloat16)
import numpy as np
from safetensors.numpy import load_file

model = Path("model")
c = json.loads((model / "config.json").read_text())
heads, kv_heads = c["num_attention_heads"], c["num_key_value_heads"]
w = gguf.GGUFWriter("smol.gguf", "llama")
w.add_block_count(c["num_hidden_layers"])
w.add_context_length(c["max_position_embeddings"])
w.add_embedding_length(c["hidden_size"])
w.add_feed_forward_length(c["intermediate_size"])
w.add_head_count(heads)
w.add_head_count_kv(kv_heads)
w.add_rope_freq_base(c["rope_theta"])
w.add_layer_norm_rms_eps(c["rms_norm_eps"])
tokens = json.loads((model / "tokenizer.json").read_text())
ids, special = tokens["model"]["vocab"], {t["id"] for t in tokens["added_tokens"]}
w.add_tokenizer_model("gpt2")
w.add_tokenizer_pre("smollm")
w.add_token_list(sorted(ids, key=ids.get))
w.add_token_types([3 if i in special else 1 for i in range(len(ids))])
gguf.SpecialVocab(model, load_merges=True).add_to_gguf(w)
names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, c["num_hidden_layers"])
for name, t in load_file(model / "model.safetensors").items():
    t = t.astype(np.float32)
    if n := {"q_proj": heads, "k_proj": kv_heads}.get(name.split(".")[-2]):
        t = t.reshape(n, 2, -1, t.shape[1]).swapaxes(1, 2).reshape(t.shape)
    w.add_tensor(names.get_name(name, (".weight",)), t.astype(np.float16) if t.ndim > 1 else t)
w.write_header_to_file()
w.write_kv_data_to_file()
w.write_tensors_to_file()
w.close()
