/* SpMV, SpMM and SDDMM by cuSPARSE. Its analysis lives in a descriptor and a workspace, so each device keeps
 * those of its latest few products. */
#include "base/util.h"
#include "runtime/kernel.h"
#include "sparse/product.h"
#include "vendor/cusparse.h"

#include <stdlib.h>

enum { KEPT_PLANS = 8 };

/* All that a plan depends on. */
typedef struct plan_key {
    int64_t serial, depth, width;
    cusparse_csr csr;
} plan_key;

typedef struct vendor_words {
    sparse_words product;
    plan_key key;
} vendor_words;

typedef struct plan {
    plan_key key; /* zero until it is complete */
    cusparse_sparse matrix;
    cusparse_matrix dense[2]; /* left and right, or x and the result */
    cusparse_vector vectors[2];
    bytes workspace;
} plan;

/* One matrix of the batch. */
typedef struct instance {
    cusparse_handle handle;
    void *values, *dense[2];
    _Alignas(16) scalar alpha;
} instance;

typedef enum stage { MEASURE, PREPROCESS, RUN } stage;

#define AT_STAGE(measure, preprocess, run, ...)                              \
    (s == MEASURE      ? cusparse.measure(__VA_ARGS__, size)                 \
     : s == PREPROCESS ? cusparse.preprocess(__VA_ARGS__, p->workspace.data) \
                       : cusparse.run(__VA_ARGS__, p->workspace.data))

static kn_status call_stage(stage s, const plan *p, const plan_key *key, const instance *in, size_t *size) {
    const toolkit_type type = toolkit_type_of((kn_dtype)key->csr.dtype);
    cusparse_result result = 0;
    if (key->depth)
        result = AT_STAGE(cusparseSDDMM_bufferSize, cusparseSDDMM_preprocess, cusparseSDDMM, in->handle,
                          CUSPARSE_AS_IS, CUSPARSE_AS_IS, &in->alpha, p->dense[0], p->dense[1], factor_zero(),
                          p->matrix, type, CUSPARSE_USUAL_SDDMM);
    else if (key->width > 1)
        result = AT_STAGE(cusparseSpMM_bufferSize, cusparseSpMM_preprocess, cusparseSpMM, in->handle,
                          CUSPARSE_AS_IS, CUSPARSE_AS_IS, &in->alpha, p->matrix, p->dense[0], factor_zero(),
                          p->dense[1], type, CUSPARSE_ROW_MAJOR_SPMM);
    else
        result = AT_STAGE(cusparseSpMV_bufferSize, cusparseSpMV_preprocess, cusparseSpMV, in->handle,
                          CUSPARSE_AS_IS, &in->alpha, p->matrix, p->vectors[0], factor_zero(), p->vectors[1],
                          type, CUSPARSE_USUAL_SPMV);
    return cusparse_status(result, s == RUN ? "multiplying" : "analysing a matrix");
}

static cusparse_result describe_operand(plan *p, const plan_key *key, int which, void *data) {
    const toolkit_type type = toolkit_type_of((kn_dtype)key->csr.dtype);
    const int64_t rows = key->csr.rows, columns = key->csr.columns, k = key->depth + key->width;
    if (key->width == 1)
        return cusparse.cusparseCreateDnVec(&p->vectors[which], which ? rows : columns, data, type);
    if (key->depth && which)
        return cusparse.cusparseCreateDnMat(&p->dense[1], k, columns, k, data, type, CUSPARSE_COLUMN_MAJOR);
    return cusparse.cusparseCreateDnMat(&p->dense[which], key->depth || which ? rows : columns, k, k, data,
                                        type, CUSPARSE_ROW_MAJOR);
}

static kn_status make_plan(backend_device *device, plan *p, const plan_key *key, const launch *l,
                           const instance *in) {
    if (p->matrix) cusparse.cusparseDestroySpMat(p->matrix);
    for (int i = 0; i < 2; i++) {
        if (p->dense[i]) cusparse.cusparseDestroyDnMat(p->dense[i]);
        if (p->vectors[i]) cusparse.cusparseDestroyDnVec(p->vectors[i]);
    }
    *p = (plan){.workspace = p->workspace};
    TRY(cusparse_describe(&key->csr, l->buffers[SPARSE_ROW_STARTS].data,
                          l->buffers[SPARSE_COLUMN_INDICES].data, in->values, &p->matrix));
    for (int i = 0; i < 2; i++)
        TRY(cusparse_status(describe_operand(p, key, i, in->dense[i]), "describing an operand"));
    size_t size = 0;
    TRY(call_stage(MEASURE, p, key, in, &size));
    TRY(toolkit_resize(device, &p->workspace, size));
    TRY(call_stage(PREPROCESS, p, key, in, NULL));
    p->key = *key;
    return KN_OK;
}

static kn_status run_instance(backend_device *device, const plan_key *key, const launch *l,
                              const instance *in) {
    static struct {
        plan *plans;
        unsigned made;
    } of_devices[TOOLKIT_MOST_DEVICES]; /* each is guarded by its device's lock */
    plan **plans = &of_devices[device->number].plans, *p = NULL;
    if (!*plans && !(*plans = calloc(KEPT_PLANS, sizeof **plans))) return FAIL_HOST_MEMORY();
    for (int i = 0; i < KEPT_PLANS; i++)
        if (!memcmp(&(*plans)[i].key, key, sizeof *key)) p = &(*plans)[i];
    if (!p) TRY(make_plan(device, p = &(*plans)[of_devices[device->number].made++ % KEPT_PLANS], key, l, in));

    cusparse_result result = cusparse.cusparseSpMatSetValues(p->matrix, in->values);
    for (int i = 0; i < 2 && !result; i++)
        result = p->dense[i] ? cusparse.cusparseDnMatSetValues(p->dense[i], in->dense[i])
                             : cusparse.cusparseDnVecSetValues(p->vectors[i], in->dense[i]);
    TRY(cusparse_status(result, "describing an operand"));
    return call_stage(RUN, p, key, in, NULL);
}

static kn_status run_batch(backend_device *device, const launch *l) {
    vendor_words all;
    memcpy(&all, l->words, sizeof all);
    const sparse_words *w = &all.product;
    instance in = {.alpha = {{w->scale}}};
    TRY(cusparse_begin(device, &in.handle));
    const int64_t size = dtype_bytes((kn_dtype)w->dtype),
                  result_stride = w->depth ? w->entries : w->rows * w->width;
    for (int64_t b = 0; b < w->batch; b++) {
#define ADDRESS(buffer, stride) ((char *)l->buffers[buffer].data + b * (stride)*size)
        char *result = ADDRESS(SPARSE_RESULT, result_stride);
        in.values = w->depth ? result : ADDRESS(SPARSE_WEIGHTS, w->weights.batch_stride);
        in.dense[0] =
            w->depth ? ADDRESS(SPARSE_LEFT, w->left.batch_stride) : ADDRESS(SPARSE_X, w->x.batch_stride);
        in.dense[1] = w->depth ? ADDRESS(SPARSE_RIGHT, w->right.batch_stride) : result;
        TRY(run_instance(device, &all.key, l, &in));
    }
    return KN_OK;
}

kn_status run_by_cusparse(const sparse_launch *l) {
    static const routine by_cusparse = {"cuSPARSE's product", run_batch};
    const sparse_problem *p = &l->problem;
    const sparse_words *w = &l->words;
    const vendor_words all = {
        *w, {p->serial, w->depth, w->width, {w->rows, p->columns, w->entries, w->index_dtype, w->dtype}}};
    int64_t words[sizeof all / sizeof(int64_t)];
    const launch how = {.routine = &by_cusparse,
                        .blocks = 1,
                        .buffer_count = SPARSE_RESULT + 1,
                        .word_count = LENGTH(words),
                        .words = memcpy(words, &all, sizeof words)};
    return kernel_launch(l->device, how, l->buffers, 1U << SPARSE_RESULT);
}
