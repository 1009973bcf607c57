/* Lists where each matrix of two stacks lies, as cuBLAS's batched functions want it. */
struct words {
    long long count, item_bytes[2];
};

extern "C" __global__ void kiln_kernel(char *matrices, char *others, char **addresses, words w) {
    const long long at = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (at >= w.count) return;
    addresses[at] = matrices + at * w.item_bytes[0];
    addresses[w.count + at] = others + at * w.item_bytes[1];
}
