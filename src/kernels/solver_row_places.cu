/* Follows each row through the swaps of an LU factorisation. */
struct words {
    long long count, rows, swaps;
};

extern "C" __global__ void kiln_kernel(const int *pivots, int *places, words w) {
    const long long at = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (at >= w.count * w.rows) return;
    pivots += at / w.rows * w.swaps;
    int place = (int)(at % w.rows);
    for (int row = 0; row < w.swaps; row++) {
        const int pivot = pivots[row] - 1;
        place = place == row ? pivot : place == pivot ? row : place;
    }
    places[at] = place;
}
