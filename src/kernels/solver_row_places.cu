/* Follows each row through the swaps of an LU factorisation. */
struct words {
    long long count, rows, swaps;
};

extern "C" __global__ void kiln_kernel(const int *pivots, int *places, int *sources, words w) {
    const long long at = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (at >= w.count * w.rows) return;
    pivots += at / w.rows * w.swaps;
    const int source = (int)(at % w.rows);
    int place = source;
    for (int row = 0; row < w.swaps; row++) {
        const int pivot = pivots[row] - 1;
        place = place == row ? pivot : place == pivot ? row : place;
    }
    places[at] = place;
    sources[at - source + place] = source;
}
