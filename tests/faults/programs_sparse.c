/* Programs over sparse matrices. */
#include "faults/sweep.h"

static kn_array *indices(kn_device *device, int64_t count, const int32_t *values) {
    return kn_from_host(s, device, KN_INT32, 1, &count, values);
}

/* It is built on the CPU, where the indices are really checked. */
static kn_sparse *build_triangle(void) {
    kn_device *cpu = NULL;
    INSIST(kn_device_open("cpu", &cpu));
    kn_sparse *built = kn_sparse_from_csr(s, 4, 4, indices(cpu, KN_LIST(int32_t, 0, 1, 3, 4, 6)),
                                          indices(cpu, KN_LIST(int32_t, 0, 0, 1, 2, 1, 3)),
                                          kn_arange(s, cpu, KN_FLOAT64, 1, 7, 1), NULL);
    return kn_sparse_to_device(s, built, NULL);
}

kn_sparse *triangle(void) {
    fault_pause(true);
    kn_sparse *built = build_triangle();
    fault_pause(false);
    return built;
}

#define SHOW_VALUES(matrix) SHOW(kn_sparse_values(s, matrix))

PROGRAM(sparse_from_rows, ON_MOCK) { SHOW_VALUES(build_triangle()); }

PROGRAM(sparse_from_entries, 0) {
    kn_array *order = NULL;
    SHOW_VALUES(kn_sparse_from_coo(s, 4, 4, positions(), positions(), vector(), KN_SPARSE(.order = &order)));
    SHOW(order);
}

PROGRAM(sparse_from_dense, 0) { SHOW(kn_sparse_to_dense(s, kn_sparse_from_dense(s, matrix()))); }

PROGRAM(sparse_transposes, 0) {
    kn_sparse *a = triangle();
    INSIST(kn_sparse_status(kn_sparse_transpose(s, a)));
    SHOW(kn_sparse_diagonal(s, kn_sparse_transpose(s, a), 1));
}

/* A product that fails must not spoil the analysis that the matrix keeps. */
PROGRAM(sparse_products, ON_MOCK) {
    kn_sparse *a = triangle();
    kn_array *x = matrix();
    INSIST(show_array(kn_spmm(s, a, x, NULL)));
    SHOW(kn_spmv(s, a, kn_diagonal(s, x, 0), KN_SPMM(.reduction = KN_SPARSE_MEAN)));
}

PROGRAM(sparse_reductions, 0) {
    kn_sparse *a = kn_sparse_with_values(s, triangle(), positions());
    kn_array *x = matrix();
    SHOW(kn_sparse_reduce_rows(s, a, KN_SPARSE_MAX));
    SHOW(kn_spmm(s, a, kn_astype(s, x, KN_INT32), KN_SPMM(.addend = x, .beta = kn_float(s, 2))));
}

PROGRAM(sparse_from_columns, 0) {
    kn_sparse *a = triangle();
    SHOW(kn_sparse_row_indices(s, kn_sparse_from_csc(s, 4, 4, kn_sparse_row_starts(s, a),
                                                     kn_sparse_column_indices(s, a), vector(), NULL)));
}

PROGRAM(sampled_products, ON_MOCK) {
    kn_array *x = matrix();
    SHOW_VALUES(kn_sparse_softmax(s, kn_sddmm(s, triangle(), x, x, NULL)));
}

PROGRAM(attention, ON_MOCK) {
    kn_array *x = matrix();
    SHOW(kn_sparse_attention(s, triangle(), x, x, x, NULL));
}

PROGRAM(attention_gradients, 0) {
    kn_sparse *mask = triangle();
    kn_array *x = matrix(), *gradient = NULL;
    INSIST(kn_sparse_attention_backward(s, mask, x, x, x, x, NULL, &gradient, NULL, NULL));
    SHOW(gradient);
}

PROGRAM(products_of_two_sparse, 0) {
    kn_sparse *a = triangle();
    SHOW_VALUES(kn_spgemm(s, a, a));
}

PROGRAM(sparse_solves, 0) {
    kn_sparse *a = triangle();
    kn_array *x = matrix();
    INSIST(show_array(kn_sparse_solve_triangular(s, a, x, NULL)));
}
