"""Collectives through mpi4py. The test starts this file on three ranks."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import kiln
from support import MPI_SETTINGS

WHOLE = np.arange(24.0).reshape(4, 3, 2)


def test_three_ranks(tmp_path):
    if not shutil.which("mpiexec"):
        pytest.skip("MPI is not installed")
    np.save(tmp_path / "columns.npy", np.asfortranarray(WHOLE.astype(">f8")))
    settings = MPI_SETTINGS | {"KILN_DEVICE": "cpu"}
    command = ["mpiexec", "-n", "3", sys.executable, "-m", "mpi4py", __file__, tmp_path / "columns.npy"]
    subprocess.run(command, env=os.environ | settings, check=True, timeout=100)


def on_each_rank(path):
    ranks = kiln.distributed.Communicator()
    same, me = np.testing.assert_array_equal, ranks.rank
    own, rows = ranks.share_npy(path)
    same(own, WHOLE[rows])
    same(ranks.all_gather(own), WHOLE)
    same(ranks.all_reduce(WHOLE * me, "max"), WHOLE * 2)
    same(ranks.reduce_scatter(WHOLE), 3 * WHOLE[rows])
    assert (ranks.reduce(1, root=1) is None) == (me != 1)
    same(ranks.broadcast(WHOLE if me == 2 else None, root=2), WHOLE)
    same(ranks.all_to_all([me, me], [2, 0, 0]), [] if me else [0, 0, 1, 1, 2, 2])
    if me == 0:
        ranks.send(WHOLE, 2).wait()
    same(ranks.all_reduce(1), 3)
    if me == 2:
        same(ranks.receive(0), WHOLE)
    draw = kiln.random.key(1).normal(size=(2, 5))
    same(ranks.all_gather(ranks.share_rows(draw)), draw)
    part, rows = ranks.share_sparse(np.tri(9))
    same(part.to_scipy().toarray(), np.tri(9)[rows])
    with pytest.raises(ValueError, match="disagree"):
        ranks.all_reduce(kiln.zeros(me))
    for mistake in (
        lambda: ranks.all_reduce(1 if me else object()),
        lambda: ranks.broadcast(None if me else 1, root=0 if me else "0"),
        lambda: ranks.broadcast(1 if me else object(), root=1),
        lambda: ranks.reduce(1, root=0 if me else 2**40),
        lambda: ranks.all_to_all([1, 2, 3], [1, 1, 1 if me else 1.0]),
        lambda: ranks.all_to_all([1, 2, 3], [1, 1, 1] if me else [3]),
    ):
        with pytest.raises(ValueError if me else (TypeError, ValueError), match="rank 0 has" if me else None):
            mistake()
    with pytest.raises(OSError if me else ValueError, match="another rank" if me else "unknown device"):
        kiln.distributed.Communicator(device="cpu" if me else "abacus")
    ranks.send(me, (me + 1) % 3)
    same(ranks.receive((me - 1) % 3), (me - 1) % 3)
    same(ranks.share_rows([0, 1, 2]), [me])
    ranks.all_reduce(kiln.ones(1 << 20))  # still under way at exit


if __name__ == "__main__":
    on_each_rank(sys.argv[1])
