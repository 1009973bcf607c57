""".safetensors and .gguf files, to and from those formats' own packages."""

import json
import struct

import gguf
import ml_dtypes
import numpy as np
import pytest
import safetensors
from safetensors.numpy import load_file, save_file

import kiln
from support import REAL, assert_same, run_python, small_numbers

TYPES = gguf.GGMLQuantizationType


def members():
    rng, shapes = np.random.default_rng(1), [(3,), (), (2, 0), (1, 5, 3)]
    return {
        f"größe.{name}": small_numbers(rng, shapes[i % 4], name, special=True)
        for i, name in enumerate((*REAL, "complex64"))
    }


def assert_all_same(loaded, expected):
    assert loaded.keys() == expected.keys()
    for name, a in expected.items():
        assert_same(kiln.asarray(loaded[name]), a)


def test_safetensors_in_both_directions(tmp_path):
    path, expected, metadata = tmp_path / "x.safetensors", members(), {"format": "pt", "ü": '"\n'}
    save_file(expected, path, metadata)
    loaded = kiln.load(path)
    assert_all_same(loaded, expected)
    assert loaded.metadata == metadata
    kiln.save(path, {name: x.T for name, x in reversed(loaded.items())}, metadata=loaded.metadata)
    assert_all_same(load_file(path), {name: a.T for name, a in expected.items()})
    with safetensors.safe_open(path, "numpy") as file:
        assert file.metadata() == metadata
    kiln.save(path, {})
    assert load_file(path) == kiln.load(path) == {}


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_types_that_numpy_lacks(tmp_path, name):
    theirs, ours = tmp_path / "theirs.safetensors", tmp_path / "ours.safetensors"
    save_file({"x": np.array([1.5, -2]).astype(getattr(ml_dtypes, name))}, theirs)
    loaded = kiln.load(theirs)
    assert (loaded["x"].dtype, loaded["x"].tolist()) == (getattr(kiln, name), [1.5, -2])
    kiln.save(ours, loaded)
    assert ours.read_bytes() == theirs.read_bytes()


@pytest.mark.parametrize("start", [b"PK", b"{\1", b" {"])
def test_a_length_may_look_like_another_format(tmp_path, start):
    header = json.dumps({"x": {"dtype": "U8", "shape": [], "data_offsets": [0, 1]}}).encode()
    length = int.from_bytes(start, "little")
    (tmp_path / "x").write_bytes(struct.pack("<Q", length) + header.ljust(length) + b"\7")
    assert kiln.load(tmp_path / "x")["x"] == 7


def test_shards_in_both_directions(tmp_path):
    path, expected = tmp_path / "m.safetensors.index.json", members()
    kiln.save(path, expected, shard_bytes=64, metadata={"format": "pt"})
    index = json.loads(path.read_text())
    assert index["metadata"] == {"total_size": sum(a.nbytes for a in expected.values())}
    shards = {name: load_file(tmp_path / name) for name in set(index["weight_map"].values())}
    assert f"m-00002-of-{len(shards):05}.safetensors" in shards
    assert_all_same({name: shards[shard][name] for name, shard in index["weight_map"].items()}, expected)
    for name, shard in shards.items():
        assert len(shard) == 1 or sum(a.nbytes for a in shard.values()) <= 64
        save_file(shard, tmp_path / name, {"format": "np"})
    path.write_text(json.dumps(index))
    loaded = kiln.load(path)
    assert_all_same(loaded, expected)
    assert loaded.metadata == index["metadata"] | {"format": "np"}


def test_what_was_loaded_can_be_differentiated(tmp_path):
    kiln.save(tmp_path / "x.safetensors", {"w": kiln.ones(2)})
    assert kiln.grad(lambda p: (3 * p["w"]).sum())(kiln.load(tmp_path / "x.safetensors"))["w"].tolist() == [
        3,
        3,
    ]


def test_wrong_saves(tmp_path):
    x = kiln.ones(32)
    for name, value, options, fragment in [
        ("x.safetensors", x, {}, "dict"),
        ("x.safetensors", {"x": x}, {"compressed": True}, "compressed"),
        ("x.safetensors", {"x": x}, {"shard_bytes": 1}, "index"),
        ("x.safetensors", {"x": x}, {"metadata": {"n": 1}}, "str"),
        ("x.safetensors", {"x": kiln.quantize(x, "q8_0")}, {}, "'x' is quantised"),
        ("x.npz", {"x": x}, {"metadata": {}}, "metadata"),
        ("x.gguf", {"x": x}, {}, "only be read"),
    ]:
        with pytest.raises((TypeError, ValueError), match=fragment):
            kiln.save(tmp_path / name, value, **options)
    assert not list(tmp_path.iterdir())


def finish(writer):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@pytest.mark.parametrize("alignment", [None, 8, 256])
def test_gguf_tensors(tmp_path, alignment):
    path, rng = tmp_path / "x.gguf", np.random.default_rng(1)
    names = "int8", "int16", "int32", "int64", "float16", "float32", "float64"
    plain = {name: small_numbers(rng, (2, 3, 5), name) for name in names}
    packed = {
        kind: rng.integers(0, 256, (3, 2 * gguf.GGML_QUANT_SIZES[kind][1]), "uint8")
        for kind in (TYPES.Q8_0, TYPES.Q4_0, TYPES.Q5_K, TYPES.Q4_K, TYPES.Q6_K)
    }
    writer = gguf.GGUFWriter(path, "llama")
    if alignment:
        writer.add_custom_alignment(alignment)
    for kind, a in packed.items():
        writer.add_tensor(kind.name, a, raw_dtype=kind)
    writer.add_tensor("brain", gguf.quantize(plain["float32"], TYPES.BF16), raw_dtype=TYPES.BF16)
    for name, a in plain.items():
        writer.add_tensor(name, a)
    finish(writer)
    loaded = kiln.load(path)
    path.write_bytes(b"")
    assert loaded.metadata["general.architecture"] == "llama"
    assert_all_same({name: loaded[name] for name in plain}, plain)
    assert loaded["brain"].dtype == kiln.bfloat16
    assert_same(loaded["brain"].astype("float32"), plain["float32"])
    del packed[TYPES.Q5_K]
    with pytest.raises(TypeError, match=r"tensor 'Q5_K': the type 13"):
        loaded["Q5_K"]
    for kind, a in packed.items():
        assert loaded[kind.name].format == kind.name.lower()
        assert_same(loaded[kind.name].packed, a)
        assert_same(loaded[kind.name].dequantize(), gguf.dequantize(a, kind))


def test_gguf_metadata(tmp_path):
    expected = {"bool": True, "float32": 0.5, "float64": 0.1, "string": "größe\0!"}
    for bits in 8, 16, 32, 64:
        expected |= {f"int{bits}": -(2 ** (bits - 1)), f"uint{bits}": 2**bits - 1}
    lists = {"tokens": ["a", "", "▁b"], "scores": [0.25, -1.0], "nested": [[1, -2], ["x"]]}
    writer = gguf.GGUFWriter(tmp_path / "x.gguf", "llama")
    for name, value in expected.items():
        getattr(writer, f"add_{name}")(name, value)
    for name, value in lists.items():
        writer.add_array(name, value)
    writer.add_array("bytes", [b"\xff"])
    finish(writer)
    metadata = kiln.load(tmp_path / "x.gguf").metadata
    assert metadata.pop("bytes")[0].encode(errors="surrogateescape") == b"\xff"
    assert repr(metadata) == repr({"general.architecture": "llama"} | expected | lists)


def test_peak_memory_is_about_the_files_size(tmp_path):
    path = tmp_path / "x.safetensors"
    save_file({f"w{i}": np.ones(4 << 20, "float32") for i in range(4)}, path)
    growth = run_python(f"""
        import kiln
        def peak():
            return 1024 * int(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
        kiln.zeros(1, device="cpu").tolist()
        before = peak()
        loaded = kiln.load({str(path)!r}, device="cpu")
        print(peak() - before)
    """)
    assert 0.8 < int(growth) / path.stat().st_size < 1.2
