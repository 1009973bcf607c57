"""The programs in examples/models, on tiny random models, against the same models in NumPy."""

import os
import shutil
import subprocess
from pathlib import Path

import gguf
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from scipy.special import expit

import kiln
import nn_references as layers
from support import MPI_SETTINGS

ROOT = Path(__file__).parents[2]
PACKAGE = Path(kiln.__file__).parent.resolve()
PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
BYTES = [bytes([b]) for b in PRINTABLE + sorted(set(range(256)) - set(PRINTABLE))]
MERGES = ["h e", "Ġ t", "Ġt he", "' s", "t he"]
SPELLINGS = [
    *map(chr, PRINTABLE),
    *map(chr, range(256, 324)),
    *(m.replace(" ", "") for m in MERGES),
    "<|endoftext|>",
]
TOKENS = [*BYTES, b"he", b" t", b" the", b"'s", b"the", b"<|endoftext|>"]
PIECES = [b"the", b" ", b" the", b"m", b"'s", b" ", b"\xc3", b"\xa9", b"\n"]
PROMPT, PROMPT_IDS = b"".join(PIECES), [TOKENS.index(piece) for piece in PIECES]


def run(*command):
    done = subprocess.run(command, capture_output=True, env=os.environ | MPI_SETTINGS, timeout=200)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def built(folder, name, compiler="cc", *flags):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    linking = f"-L{PACKAGE}", "-lkiln", "-Xlinker", f"-rpath={PACKAGE}"
    run(
        compiler,
        *flags,
        f"-I{ROOT}/include",
        ROOT / f"examples/models/{name}.c",
        *linking,
        "-o",
        folder / name,
    )
    return folder / name


def random_weights(shapes):
    rng = np.random.default_rng(0)
    return {
        name: (rng.standard_normal(shape) * (0.1 if len(shape) > 1 else 1)).astype("f")
        for name, shape in shapes.items()
    }


def in_float64(weights):
    return {name: w.astype(float) for name, w in weights.items()}


def attend(q, k, v, width, turn=lambda x: x):
    q, k, v = (x.reshape(len(x), -1, width).swapaxes(0, 1) for x in (q, k, v))
    return np.hstack(layers.attention(turn(q), turn(k), v, causal=True))


def assert_generates(program, model, logits_of, folder):
    ids = list(PROMPT_IDS)
    for _ in range(6):
        logits = logits_of(ids)[-1]
        ids.append(logits.argmax())
    assert run(program, model, PROMPT, "6", folder / "logits.npy") == b"".join(TOKENS[i] for i in ids) + b"\n"
    np.testing.assert_allclose(np.load(folder / "logits.npy"), logits, atol=2e-4)


@pytest.fixture
def gpt2(tmp_path):
    shapes = {
        "wte.weight": (len(TOKENS), 128),
        "wpe.weight": (64, 128),
        "ln_f.weight": (128,),
        "ln_f.bias": (128,),
    }
    parts = {
        "ln_1": (128,),
        "attn.c_attn": (128, 384),
        "attn.c_proj": (128, 128),
        "ln_2": (128,),
        "mlp.c_fc": (128, 40),
        "mlp.c_proj": (40, 128),
    }
    for layer in range(2):
        for name, shape in parts.items():
            shapes |= {f"h.{layer}.{name}.weight": shape, f"h.{layer}.{name}.bias": shape[-1:]}
    weights = random_weights(shapes)
    save_file(weights, tmp_path / "model.safetensors")
    (tmp_path / "merges.txt").write_text("\n".join(["#version: 0.2", *MERGES]), "utf-8")
    return in_float64(weights)


def gpt2_logits(w, ids):
    def norm(x, name):
        return layers.layer_norm(x, w[f"{name}.weight"], w[f"{name}.bias"])

    def linear(x, name):
        return x @ w[f"{name}.weight"] + w[f"{name}.bias"]

    x = w["wte.weight"][ids] + w["wpe.weight"][: len(ids)]
    for h in "h.0", "h.1":
        x = x + linear(
            attend(*np.hsplit(linear(norm(x, f"{h}.ln_1"), f"{h}.attn.c_attn"), 3), 64), f"{h}.attn.c_proj"
        )
        x = x + linear(layers.tanh_gelu(linear(norm(x, f"{h}.ln_2"), f"{h}.mlp.c_fc")), f"{h}.mlp.c_proj")
    return norm(x, "ln_f") @ w["wte.weight"].T


def test_gpt2_generates(tmp_path, gpt2):
    program = built(tmp_path, "gpt2")
    assert_generates(program, tmp_path, lambda ids: gpt2_logits(gpt2, ids), tmp_path)
    assert b"at most 64 tokens" in subprocess.run([program, tmp_path, "a", "65"], capture_output=True).stderr


@pytest.mark.parametrize("ranks", [0, 3])
def test_gpt2_trains(tmp_path, gpt2, ranks):
    if ranks and kiln.Device().name != "cpu":
        pytest.skip("the ranks would share one device")
    command = (
        ["mpiexec", "-n", str(ranks), built(tmp_path, "gpt2_train", "mpicc", "-DWITH_MPI")]
        if ranks
        else [built(tmp_path, "gpt2_train")]
    )
    (tmp_path / "text").write_bytes(PROMPT)
    output = run(*command, tmp_path, tmp_path / "text", "3", tmp_path / "trained.safetensors")
    losses = [float(line.split()[-1]) for line in output.splitlines()]
    rows = np.take(PROMPT_IDS, 64 * np.arange(4)[:, None] + np.arange(65), mode="wrap")

    def loss_of(w):
        return np.mean([layers.cross_entropy(gpt2_logits(w, row[:-1]), row[1:]) for row in rows])

    assert losses[0] == pytest.approx(loss_of(gpt2), rel=1e-5)
    trained = in_float64(load_file(tmp_path / "trained.safetensors"))
    assert loss_of(trained) < losses[2] < losses[1] < losses[0]
    for name in "wpe.weight", "h.0.attn.c_attn.weight", "h.1.ln_2.bias":
        assert loss_of(gpt2 | {name: trained[name]}) < loss_of(gpt2)
        assert abs(trained[name] - gpt2[name]).max() == pytest.approx(3e-4, rel=0.02)


def llama_logits(w, ids):
    x = w["token_embd"][ids]
    for b in "blk.0", "blk.1":
        h = layers.rms_norm(x, w[f"{b}.attn_norm"])
        q, k, v = (h @ w[f"{b}.attn_{part}"].T for part in "qkv")
        x = (
            x
            + attend(q, k, v, 16, lambda x: layers.rope(x, base=500, interleaved=True))
            @ w[f"{b}.attn_output"].T
        )
        h = layers.rms_norm(x, w[f"{b}.ffn_norm"])
        gate = h @ w[f"{b}.ffn_gate"].T
        x = x + (gate * expit(gate) * (h @ w[f"{b}.ffn_up"].T)) @ w[f"{b}.ffn_down"].T
    return layers.rms_norm(x, w["output_norm"]) @ w["output"].T


def test_llama_generates_from_mixed_formats(tmp_path):
    shapes = {"token_embd": (len(TOKENS), 64), "output": (len(TOKENS), 64), "output_norm": (64,)}
    parts = {
        "attn_norm": (64,),
        "attn_q": (64, 64),
        "attn_k": (32, 64),
        "attn_v": (32, 64),
        "attn_output": (64, 64),
    }
    parts |= {"ffn_norm": (64,), "ffn_gate": (96, 64), "ffn_up": (96, 64), "ffn_down": (64, 96)}
    weights = random_weights(
        shapes | {f"blk.{i}.{name}": shape for i in range(2) for name, shape in parts.items()}
    )
    file = gguf.GGUFWriter(tmp_path / "model.gguf", "llama")
    (
        file.add_block_count(2),
        file.add_embedding_length(64),
        file.add_head_count(4),
        file.add_head_count_kv(2),
        file.add_rope_freq_base(500),
    )
    file.add_tokenizer_model("gpt2"), file.add_token_list(SPELLINGS)
    for i, (name, w) in enumerate(weights.items()):
        form = gguf.GGMLQuantizationType[("Q8_0", "F16", "Q4_0")[i % 3] if w.ndim > 1 else "F32"]
        file.add_tensor(f"{name}.weight", gguf.quantize(w, form), raw_dtype=form)
        weights[name] = gguf.dequantize(gguf.quantize(w, form), form).astype(float)
    file.write_header_to_file(), file.write_kv_data_to_file(), file.write_tensors_to_file(), file.close()
    assert_generates(
        built(tmp_path, "llama"), tmp_path / "model.gguf", lambda ids: llama_logits(weights, ids), tmp_path
    )


def test_resnet_classifies(tmp_path):
    rng, weights = np.random.default_rng(0), random_weights({"fc.weight": (10, 8), "fc.bias": (10,)})

    def filtered(x, conv, norm, outputs, taps, stride=1):
        w = weights[f"{conv}.weight"] = (rng.standard_normal((outputs, x.shape[1], taps, taps)) / 8).astype(
            "f"
        )
        gain, bias, mean, variance = values = rng.uniform(0.5, 1.5, (4, outputs, 1, 1)).astype("f")
        for part, value in zip(("weight", "bias", "running_mean", "running_var"), values, strict=True):
            weights[f"{norm}.{part}"] = value.ravel()
        return (layers.conv(x, w, stride=stride, padding=taps // 2) - mean) / np.sqrt(
            variance + 1e-5
        ) * gain + bias

    image = rng.integers(0, 256, (30, 50, 3), "uint8")
    x = np.moveaxis((image[:, 10:40] / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225], 2, 0)
    x = filtered(layers.resize(x[None], (224, 224), "cubic", antialias=True), "conv1", "bn1", 5, 7, 2)
    x = layers.max_pool(x.clip(0), kernel_size=(3, 3), stride=2, padding=1)
    for stage, block in np.ndindex(4, 2):
        at, width, stride = f"layer{stage + 1}.{block}", 5 + stage, 2 if stage and not block else 1
        y = filtered(x, f"{at}.conv1", f"{at}.bn1", width, 3, stride).clip(0)
        if stride == 2:
            x = filtered(x, f"{at}.downsample.0", f"{at}.downsample.1", width, 1, 2)
        x = (x + filtered(y, f"{at}.conv2", f"{at}.bn2", width, 3)).clip(0)
    logits = weights["fc.weight"] @ x.mean((0, 2, 3)) + weights["fc.bias"]
    save_file(weights, tmp_path / "model.safetensors")
    np.save(tmp_path / "image.npy", image)
    output = run(built(tmp_path, "resnet"), tmp_path, tmp_path / "image.npy", tmp_path / "logits.npy")
    np.testing.assert_allclose(np.load(tmp_path / "logits.npy"), logits, atol=2e-4)
    assert output.startswith(b"class %d:" % logits.argmax())
