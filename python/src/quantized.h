/* The handle of quantised weights, in a capsule. kiln.Quantized holds one. */
#ifndef KILN_PYTHON_QUANTIZED_H
#define KILN_PYTHON_QUANTIZED_H

#include "array.h"

/* Takes the handle over. A failed one raises its error. */
PyObject *weights_from(kn_quantized *w);

#endif
