"""Random programs of views, writes and scalars, run on Kiln and on NumPy side by side.

A failure names its seed, and prints the program. KILN_TEST_SEEDS, as `first:stop`, runs other seeds.
"""

import os
import random

import numpy as np
import pytest

import kiln
from support import assert_same, in_threads, on_cpu

# Elsewhere nearly every step compiles a kernel.
SEEDS = range(*map(int, os.environ.get("KILN_TEST_SEEDS", "0:300" if on_cpu else "0:2").split(":")))
STEPS = 60 if on_cpu else 20
DTYPES = ("int64", "int32", "float64", "complex128")


def is_array(a):
    return isinstance(a, np.ndarray)


def scatter(x, key, value, op):
    if isinstance(x, kiln.Array):
        kiln.scatter(x, key, value, op=op)
    else:
        positions = np.arange(x.size).reshape(x.shape)[key]
        flat = x.flatten()
        {"add": np.add, "max": np.maximum}[op].at(flat, positions, value)
        x.flat[positions] = flat[positions]


def copied(x):
    """NumPy's copies keep the order of their source's axes in memory, where Kiln's are row-major."""
    return np.array(x, order="C") if is_array(x) and x.ndim else x


def reshaped(x, shape):
    result = x.reshape(shape)
    return result if not is_array(x) or np.shares_memory(x, result) else copied(result)


class Program:
    """Each statement is text, which runs among Kiln's variables and among NumPy's."""

    def __init__(self, seed, x, a):
        self.random, self.lines, self.names = random.Random(seed), [], ["v0"]
        common = {"scatter": scatter, "copied": copied, "reshaped": reshaped, "np": np}
        self.kilns = {**common, "xp": kiln, "v0": x, "kept": []}
        self.numpys = {**common, "xp": np, "v0": a, "kept": []}

    def run(self, line):
        self.lines.append(line)
        exec(line, self.numpys)
        exec(line, self.kilns)

    def define(self, expression):
        self.run(f"v{len(self.names)} = {expression}")
        self.names.append(f"v{len(self.names)}")

    def choose(self, is_fit):
        """Mostly a recent variable, so that views of views go deep."""
        names = [name for name in self.names if is_fit(self.numpys[name])] or ["v0"]
        name = names[-1] if self.random.random() < 0.5 else self.random.choice(names)
        return name, self.numpys[name]

    def any_array(self):
        return self.choose(lambda a: is_array(a) and a.size)

    def writable_array(self):
        return self.choose(lambda a: is_array(a) and a.size and a.flags.writeable)

    def slice_of(self, extent):
        if self.random.random() < 0.6:
            return self.random.choice([":", ":", "::-1"])
        start, stop = sorted(self.random.choices(range(extent + 1), k=2))
        return self.random.choice([f"{start}:{stop + 1}", f"{start // 2}::2", f"{stop}::-2", "1:"])

    def position_in(self, extent):
        position = self.random.randrange(-extent, extent)
        return self.random.choice([f"{position}"] * 3 + [f"xp.asarray([{position}])[0]"])

    def basic_key(self, a):
        items = [
            self.position_in(extent) if self.random.random() < 0.2 else self.slice_of(extent)
            for extent in a.shape[: self.random.randint(0, a.ndim)]
        ]
        if self.random.random() < 0.1 and a.ndim < 8:
            items.insert(self.random.randint(0, len(items)), "None")
        return ", ".join([*items, "..."])

    def element_key(self, a):
        return ", ".join(map(self.position_in, a.shape)) or "()"

    def advanced_key(self, name, a, may_repeat):
        if not a.ndim or self.random.random() < 0.3:
            return f"{name}.real > {self.random.randint(-5, 40)}"
        count, items = self.random.randint(1, 3), list(map(self.slice_of, a.shape))
        axes = self.random.sample(range(a.ndim), min(a.ndim, self.random.randint(1, 2)))
        if self.random.random() < 0.25:
            items[axes[0]] = f"xp.asarray({[self.random.random() < 0.5 for _ in range(a.shape[axes[0]])]})"
            return ", ".join(items)
        for axis in axes:
            extent = a.shape[axis]
            if may_repeat:
                positions = self.random.choices(range(-extent, extent), k=count)
            else:
                positions = self.random.sample(range(extent), min(count, *(a.shape[each] for each in axes)))
            items[axis] = self.random.choice(["{}", "np.array({})", "xp.asarray({})"]).format(positions)
        return ", ".join(items)

    def any_key(self, name, a, may_repeat=False):
        kind = self.random.random()
        if kind < 0.5:
            return self.advanced_key(name, a, may_repeat)
        return self.basic_key(a) if kind < 0.85 else self.element_key(a)

    def value_for(self, target):
        """A number, a new array, or a variable, which may well overlap the target."""
        selected = eval(target, self.numpys)

        def fits(a):
            return a.shape in ((), selected.shape) and a.dtype == selected.dtype

        kind, (name, a) = self.random.random(), self.choose(fits)
        if kind < 0.4 and fits(a):
            return name
        if kind < 0.55 and selected.ndim:
            return f"{target}[::-1]"
        if kind < 0.8:
            return f"xp.arange({selected.size}, dtype='int32').reshape({selected.shape})"
        return str(self.random.randint(-9, 9))

    def shape_for(self, a):
        """Often it splits an axis, which even a reversed or strided view allows."""
        if a.ndim and a.ndim < 12 and self.random.random() < 0.6:
            axis = max(range(a.ndim), key=lambda axis: (a.shape[axis] % 2 == 0, self.random.random()))
            if a.shape[axis] % 2 == 0:
                return (*a.shape[:axis], 2, a.shape[axis] // 2, *a.shape[axis + 1 :])
        first = self.random.choice([n for n in range(1, min(a.size, 12) + 1) if a.size % n == 0])
        return self.random.choice([(first, -1), (-1, first), (-1,)])

    def make_view(self):
        name, a = self.any_array()
        views = [f"{name}[{self.basic_key(a)}]"] * 3 + [f"reshaped({name}, {self.shape_for(a)})"] * 3
        views.append(f"xp.permute_dims({name}, {self.random.sample(range(a.ndim), a.ndim)})")
        if a.dtype.kind == "c":
            views.append(f"{name}.{self.random.choice(['real', 'imag'])}")
        if a.ndim >= 2:
            side = min(a.shape[-2:])
            views.append(f"xp.einsum('...ii->...i', {name}[..., :{side}, :{side}])")
            views.append(f"xp.linalg.diagonal({name}, offset={self.random.randint(-1, 1)})")
        self.define(self.random.choice(views))

    def make_deep_view(self):
        for _ in range(self.random.randint(3, 10)):
            name, a = self.names[-1], self.numpys[self.names[-1]]
            if not is_array(a) or not a.ndim or not a.size or a.shape[-1] % 2 or a.ndim > 12:
                return
            self.define(f"reshaped({name}, {(*a.shape[:-1], 2, -1)})[..., ::-1, :]")

    def make_value(self):
        name, a = self.any_array()
        key = self.advanced_key(name, a, True)
        self.define(f"copied({self.random.choice([f'{name} + 1', f'{name}.copy()', f'{name}[{key}]'])})")

    def make_scalar(self):
        name, a = self.any_array()
        self.define(self.random.choice([f"{name}[{self.element_key(a)}]", f"({name} != 1).sum()"]))
        self.run(f"kept.append({self.names[-1]})")

    def update_scalar(self):
        name, a = self.choose(lambda a: not is_array(a))
        if not is_array(a):
            self.run(f"{name} += {self.random.randint(1, 9)}; kept.append({name})")

    def assign(self):
        name, a = self.writable_array()
        target = f"{name}[{self.any_key(name, a)}]"
        value = self.value_for(target)
        # NumPy's own assignment through a mask does not look out for overlap.
        self.run(f"{target} = {value} if xp is not np else np.copy({value})")

    def update(self):
        name, a = self.writable_array()
        target = name if self.random.random() < 0.3 else f"{name}[{self.any_key(name, a)}]"
        self.run(f"{target} {self.random.choice(['+=', '-='])} {self.value_for(target)}")

    def combine(self):
        name, a = self.writable_array()
        key = self.any_key(name, a, may_repeat=True)
        op = "max" if self.numpys["v0"].dtype.kind != "c" and self.random.random() < 0.3 else "add"
        self.run(f"scatter({name}, np.s_[{key}], {self.value_for(f'{name}[{key}]')}, {op!r})")

    def fail_to_write(self):
        name, a = self.writable_array()
        if a.ndim:
            self.lines.append(f"{name}[[0, {len(a)}]] = 1  # fails")
            with pytest.raises(IndexError):
                exec(self.lines[-1], self.kilns)

    def look(self):
        name = self.random.choice(self.names)
        if self.random.random() < 0.5:
            self.lines.append(f"xp.eval({name})")
            kiln.eval(self.kilns[name])
        else:
            self.compare(name)

    def compare(self, name):
        self.lines.append(f"# compare {name}")
        assert_same(self.kilns[name], self.numpys[name])

    def play(self):
        actions = [self.make_view] * 5 + [self.assign, self.update] * 3 + [self.combine, self.look] * 2
        actions += [self.make_deep_view, self.make_value, self.make_scalar, self.update_scalar]
        try:
            if self.random.random() < 0.3:
                self.make_deep_view()
            for _ in range(STEPS):
                self.random.choice([*actions, self.fail_to_write])()
            for name in self.names:
                self.compare(name)
            assert [x.item() for x in self.kilns["kept"]] == [a.item() for a in self.numpys["kept"]]
        except BaseException:
            print(*self.lines, sep="\n")
            raise


def start(seed, shape):
    """Equal arrays. Kiln's is stored, still to be computed, or in memory that NumPy lends."""
    choices = random.Random(seed)
    a = (np.arange(np.prod(shape)) % 50).reshape(shape).astype(choices.choice(DTYPES))
    makers = [kiln.asarray, lambda a: kiln.asarray(a - 1) + 1]
    if kiln.Device().name == "cpu":
        makers.append(lambda a: kiln.from_dlpack(a.copy()))
    return choices.choice(makers)(a), a


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_program(seed):
    shape = random.Random(-seed).choice([(24,), (2048,), (6, 8), (3, 1024), (4, 3, 4), (2, 1, 6, 4)])
    Program(seed, *start(seed, shape)).play()


@pytest.mark.parametrize("seed", SEEDS[::5])
def test_random_programs_in_threads_on_disjoint_parts(seed):
    x, a = start(seed, (12, 512))
    cut = random.Random(-seed).choice(
        [
            lambda whole, i: whole[3 * i : 3 * i + 3],
            lambda whole, i: whole[:, i::4],
            lambda whole, i: whole.reshape(4, -1)[i],
            lambda whole, i: whole.reshape(-1, 4, 8).T[:, i],
        ]
    )
    in_threads(lambda i: Program(4 * seed + i, cut(x, i), cut(a, i)).play(), 4)
    assert_same(x, a)
