#!/bin/bash
# On 1, 2 and 3 ranks, the collectives pass their tests and the examples give what a single process does.
# Usage: mpi.sh <mpiexec> <test_collectives> <the examples' folder> <test_local_rank>
set -euo pipefail
mpiexec=$1 tests=$2 examples=$3 local_rank=$4
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 \
    OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_hwloc_base_binding_policy=none \
    OMPI_MCA_btl_vader_single_copy_mechanism=none
on() { timeout 100 "$mpiexec" -n "$@"; }

best=$("$examples/pagerank" | grep ^node)
price=$("$examples/asian_option" 20000 | tr -d , | cut -d' ' -f2)
if [[ ${KILN_DEVICE:-} == cpu ]]; then KILN_DEVICE=isolated:cpu on 2 "$tests" "rows_*"; fi
on 3 "$local_rank"
for ranks in 1 2 3; do
    on $ranks "$tests"
    [[ $(on $ranks "$examples/pagerank_mpi" | grep ^node) == "$best" ]]
    line=$(on $ranks "$examples/monte_carlo_mpi" 20000 | grep ^price) # two chunks: one short, and none for rank 2
    echo "$line"
    [[ $line == "${first:=$line}" ]]
    awk -v price="$price" '{ exit !(($2 - price) ^ 2 < 1e-9) }' <<<"$line"
done
