/* What user kernels are timed against on CUDA: the driver, CUB and cuBLAS. */
#include "peers.h"

#include <cub/device/device_histogram.cuh>
#include <cublas_v2.h>
#include <cuda.h>

__global__ void saxpy(float a, const float *x, float *y, int64_t n) {
    if (threadIdx.x < n) y[threadIdx.x] += a * x[threadIdx.x];
}

void raw_launch(void *stream, float *x, float *y) {
    static CUfunction function;
    if (!function) cudaGetFuncBySymbol(&function, (void *)saxpy);
    float a = 2;
    int64_t n = 256;
    void *arguments[] = {&a, &x, &y, &n};
    cuLaunchKernel(function, 1, 1, 1, 256, 1, 1, 0, (CUstream)stream, arguments, nullptr);
}

void cub_histogram(void *stream, const uint8_t *pixels, int count, uint32_t *bins) {
    static void *room;
    static size_t size;
    for (int pass = room ? 1 : 0; pass < 2; pass++) {
        cub::DeviceHistogram::HistogramEven(room, size, pixels, bins, 257, 0, 256, count, (cudaStream_t)stream);
        if (!room) cudaMalloc(&room, size);
    }
}

void cublas_matmul(void *stream, const void *a, const void *b, void *c, int side) {
    static cublasHandle_t handle;
    if (!handle) cublasCreate(&handle), cublasSetStream(handle, (cudaStream_t)stream);
    const float one = 1, zero = 0;
    cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, side, side, side, &one, b, CUDA_R_16BF, side, a, CUDA_R_16BF, side,
                 &zero, c, CUDA_R_16BF, side, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}
