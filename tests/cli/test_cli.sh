#!/bin/bash
# Tests the kiln command on the device that KILN_DEVICE chooses. Usage: test_cli.sh PATH_OF_KILN
set -u
kiln=$(realpath "$1")
data=${KILN_TEST_DATA:+$(realpath "$KILN_TEST_DATA")}
driver_header=$(realpath "$(dirname "$0")/../../src/backends/cuda/driver.h")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder" || exit 1
failures=0

if "$kiln" info | grep '^default *unavailable'; then exit 77; fi

# expect STATUS PATTERN ARGUMENT...: the pattern matches standard output on success, else standard error.
expect() {
    local status=$1 pattern=$2 stream=out
    shift 2
    "$kiln" "$@" >"${stdout:-out}" 2>err
    local got=$?
    [[ $status == 0 ]] || stream=err
    # shellcheck disable=SC2053
    [[ $got == "$status" && $(<$stream) == $pattern ]] && return
    echo "FAILED: kiln $*: expected $status and $pattern, got $got and: $(cat out err)"
    failures=$((failures + 1))
}

expect 0 'kiln [0-9]*.[0-9]*.[0-9]*' --version
expect 0 'usage: kiln eval*' --help
expect 0 'usage: kiln eval*' eval --help
expect 0 '*cpu *cuda*opencl*default *blas *lapack *fftw *cc *found: *, at /*nvrtc *nccl *libzip *jansson *' info
KILN_CC=/no/cc expect 0 '*cc *unavailable: cannot run the C compiler /no/cc*' info
KILN_CC=/bin/false expect 0 '*cc *unavailable: *: /bin/false exited with status 1*' info
KILN_OPENBLAS=/no/blas KILN_FFTW=/dev/null expect 0 '*blas */no/blas*fftw */dev/null (*' info

# A driver whose every call fails.
mkdir driver
sed -n 's/.*X(\(cu[A-Za-z0-9_]*\),.*/int \1(void) { return 803; }/p' "$driver_header" | sort -u |
    cc -shared -fPIC -o driver/libcuda.so.1 -x c -
KILN_DEVICE='' LD_LIBRARY_PATH=driver expect 0 '3' eval '1 + 2'
[[ $(<err) == 'kiln: using the CPU'*803 ]] || { echo "FAILED: no word of the GPU in: $(<err)"; failures=$((failures + 1)); }

expect 0 '0.30000000000000004' eval '0.1 + 0.2'
expect 0 '-5.0' eval '-a * b' a=2.5 b=2
expect 0 '(1+2j)' eval 'where(c, a + b, 0)' a=1 b=2j c=true
expect 0 '' eval 'arange(6, dtype=float32).reshape(2, 3)' -o x.npy
expect 0 '\[3. 5. 7.\]' eval 'sum(x, axis=n)' x=x.npy n=0
expect 0 '' eval --output=x.npy 'x / 3' x=x.npy --device cpu
expect 0 '0.33333334' eval 'x[0, 1]' x=x.npy
expect 0 '0.33333334' eval 'x[0, 1]' x=<(cat x.npy)
expect 0 $'600.0\n10000.0' eval 'a * a * b' a=100 b=3 --grad a,b
expect 0 '' eval 'sum(x * x) * a' x=x.npy a=1 --grad 'a, x' -o slopes.npz
expect 0 '0.6666667' eval 'x[0, 1]' x=slopes.npz:x
expect 0 '1024' eval 'loop(lambda n: 2 * n, 10, 1)'
expect 1 "*no operand 'b'*" eval 'a * a' a=1 --grad b
expect 1 $'*column 5: unknown name \'y\'\n  a * y\n      ^' eval 'a * y' a=1 --grad a
expect 2 '*--grad needs*' eval 'a * a' a=1 --grad
expect 0 '*...*' eval 'arange(2000)'
expect 0 '* 1000 *' eval 'arange(2000)' --full
printf '%%%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 4\n2 1 7\n' >a.mtx
expect 0 '' eval 'a[::-1]' a=a.mtx -o b.MTX.GZ --device cpu
expect 0 '\[7. 0. 4. 7.\]' eval 'b.reshape(4)' b=b.MTX.GZ --device cpu
gzip -t <b.MTX.GZ || failures=$((failures + 1))
echo '2 2 1' >>a.mtx
expect 1 '*a.mtx: line 5: *' eval a a=a.mtx

expect 1 $'kiln: formula: line 2, column 5: unknown name \'y\'\n  a + y\n      ^' eval $'a = 1\na + y'
expect 1 '*add: shapes (2, 3) and (3, 2) do not broadcast*' eval 'x + x.T' x=x.npy
expect 1 '*out of range*' eval 'x[[7]]' x=x.npy
expect 1 '*absent.npy: No such file*' eval x x=absent.npy
expect 1 "*'2,5' is neither a file nor a number*" eval x x=2,5
expect 1 "*'x' is given twice*" eval x x=1 x=2
expect 1 '*not a plain identifier*' eval 1 a-b=1
expect 1 '*tpu*' eval 1 --device tpu
expect 1 '*absent/y.npy*' eval 1 -o absent/y.npy
stdout=/dev/full expect 1 '*No space left*' eval 1
stdout=/dev/full expect 1 '*No space left*' eval 'arange(100000)' --full
stdout=/dev/full expect 1 '*No space left*' info

expect 0 '0.13271176*' eval 'random(3)[0]' --seed 1
expect 0 '0.13271176*' eval --seed=1 'uniform()'
expect 0 '[01]' eval 'integers(2)' --seed 18446744073709551615
unseeded=$("$kiln" eval 'bits(dtype=uint64)')
expect 0 "!($unseeded)" eval 'bits(dtype=uint64)'
expect 1 '*gamma: shape must be*' eval 'gamma(-1)' --seed 1
for seed in '' -1 1.5 18446744073709551616; do expect 2 '*--seed needs*' eval 1 --seed="$seed"; done

expect 0 $'3\n\\[0 2 4\\]\n0.5' eval 'a = arange(3); sum(a), 2 * a, 0.5'
expect 0 '\[2 3\]' eval 'x.shape' x=x.npy
expect 1 '*out of range*' eval 'x, x[arange(3)]' x=x.npy
[[ ! -s out ]] || failures=$((failures + 1))
expect 2 '*has 2 results*.npz*' eval 'x, x' x=x.npy -o y.npy
if "$kiln" info | grep -q '^libzip *found'; then
    expect 0 '' eval 'a = arange(4); top = max(a); top, a + 1, a, a' -o several.NPZ
    expect 1 '*NPZ:top*NPZ:arr_1*NPZ:a*NPZ:arr_3' eval z z=several.NPZ
    expect 0 '\[ 3  6  9 12\]' eval 't * b' t=several.NPZ:top b=several.NPZ:arr_1
    expect 0 '' eval 'only = arange(4)' -o one.npz
    expect 0 '6' eval 'sum(z)' z=one.npz:only
fi
if "$kiln" info | grep -q '^jansson *found'; then
    for name in m.safetensors m.safetensors.index.json; do
        expect 0 '' eval 'a = astype(arange(4), bfloat16); top = max(a); top, a' -o $name
        expect 1 "*$name:top*$name:a" eval z z=$name
        expect 0 '18.0' eval 'sum(t * b)' t=$name:top b=$name:a
    done
fi
# One Q8_0 block of 32 twos, with a scale of 1.5.
printf 'GGUF\3\0\0\0\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0w\1\0\0\0\40\0\0\0\0\0\0\0\10' >w.gguf
truncate -s 64 w.gguf
{ printf '\0\76' && printf '\2%.0s' {1..32}; } >>w.gguf
expect 0 '96.0' eval 'sum(w)' w=w.gguf:w
truncate -s -1 w.gguf
expect 1 "*tensor 'w'*cut short*" eval 'sum(w)' w=w.gguf

expect 0 '*: 1 kernel, *1. kernel: multiply, exp*stores float32 (2, 3), 24 bytes: it was asked for' \
    explain 'exp(a * x)' x=x.npy a=2 -o y.npy
expect 0 $'array 1 is already stored\n*: 1 kernel, *' explain 'x, -x' x=x.npy
expect 0 $'array 1 is a weak scalar*\nnothing to run' explain '1 + 2'
expect 0 '*graph:*= exp(*program:*nest of*' explain 'exp(x)' x=x.npy --graph --nests
expect 0 '*tasks:*1. kernel: exp*program:*= kernel*' explain 'exp(x)' x=x.npy --program --tasks
expect 1 "*unknown name 'y'*" explain y
expect 2 '*explain needs a formula*' explain
expect 2 "*unknown option '--graph'*" eval 1 --graph

expect 2 '*a command is needed*'
expect 2 "*unknown command 'run'*" run
expect 2 '*needs a formula*' eval
expect 2 '*needs quotes*' eval 1 + 1
expect 2 "*unknown option '--fast'*" eval 1 --fast
expect 2 '*needs a file name*' eval 1 -o
expect 2 '*needs a file name*' eval 1 -o --full
for name in y.csv y.txt y.npy.gz y.; do expect 2 "*.npy, .npz, .mtx or .mtx.gz, not a .${name##*.} file*" eval 1 -o $name; done
mkdir v1.0
for name in z.NPY v1.0/z; do
    expect 0 '' eval 'arange(3)' -o $name
    expect 0 '3' eval 'sum(z)' z=$name
done
expect 0 '3' eval 'sum(z)' z=- < <("$kiln" eval 'arange(3)' -o -)
{ echo first && "$kiln" eval 'arange(3)' -o -; } >joined
cmp joined <(echo first && cat z.NPY) || failures=$((failures + 1))
stdout=/dev/full expect 1 '*No space left*' eval 1 -o -
[[ ! -e - && -z $(compgen -G 'y.*') ]] || failures=$((failures + 1))

if [[ -z $data ]]; then
    echo "skipped: the real files, since KILN_TEST_DATA is not set"
else
    expect 0 '561718.0' eval 'sum(x)' x="$data/npy/digits.npy"
    expect 0 '61648.9*' eval 'sum(exp(-0.5 * x))' x="$data/npy/digits.npy"
    if "$kiln" info | grep -q '^libzip *found'; then
        expect 0 '10' eval 'sum(x)' x="$data/npy/compressed.npz:ints"
        expect 1 '*compressed.npz:ints*compressed.npz:floats' eval x x="$data/npy/compressed.npz"
    fi
fi

[[ $failures == 0 ]]
