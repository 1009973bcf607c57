/* Kiln: lazy arrays, fused into kernels for CPU, CUDA and OpenCL. This header includes the common ones. */
#ifndef KILN_KILN_H
#define KILN_KILN_H

#include <kiln/archive.h>
#include <kiln/array.h>
#include <kiln/assemble.h>
#include <kiln/base.h>
#include <kiln/create.h>
#include <kiln/device.h>
#include <kiln/distributed.h>
#include <kiln/elementwise.h>
#include <kiln/eval.h>
#include <kiln/explain.h>
#include <kiln/fft.h>
#include <kiln/formula.h>
#include <kiln/gather.h>
#include <kiln/gradient.h>
#include <kiln/histogram.h>
#include <kiln/index.h>
#include <kiln/io.h>
#include <kiln/isolation.h>
#include <kiln/libraries.h>
#include <kiln/linalg.h>
#include <kiln/loop.h>
#include <kiln/matmul.h>
#include <kiln/nn.h>
#include <kiln/number.h>
#include <kiln/polynomial.h>
#include <kiln/print.h>
#include <kiln/quantized.h>
#include <kiln/queue.h>
#include <kiln/random.h>
#include <kiln/reduce.h>
#include <kiln/replay.h>
#include <kiln/sampled.h>
#include <kiln/scan.h>
#include <kiln/search.h>
#include <kiln/sort.h>
#include <kiln/sparse.h>
#include <kiln/sparse_io.h>
#include <kiln/statistics.h>
#include <kiln/trace.h>
#include <kiln/view.h>

#endif
