/* kiln._core: the compiled part of the package, over Kiln's public C API. */
#include "array.h"

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "kiln._core",
                                 .m_doc = "The compiled part of Kiln's Python package.", .m_size = -1};

PyMODINIT_FUNC PyInit__core(void) {
    PyMethodDef *tables[] = {
        assemble_functions,       create_functions,    device_functions,    distributed_functions,
        dlpack_functions,         dtype_functions,     fft_functions,       file_functions,
        host_functions,           index_functions,     linalg_functions,    order_functions,
        product_functions,        random_functions,    reduce_functions,    sparse_functions,
        sparse_product_functions, queue_functions,     replay_functions,    trace_functions,
        view_functions,           wait_functions,      write_functions,     part_functions,
        scalar_functions,         histogram_functions, kernel_functions,    callback_functions,
        loop_functions,           gradient_functions,  quantized_functions, numerical_functions,
        nested_functions,         nn_functions};
    OWNED_OBJECT module = PyModule_Create(&definition);
    if (!module || !errors_init(module) || !dtypes_init(module) || !devices_init(module) ||
        !futures_init(module) || !array_init(module) || !elementwise_init(module) ||
        PyModule_AddStringConstant(module, "version", kn_version()) < 0 ||
        PyModule_AddIntConstant(module, "max_dimensions", KN_MAX_DIMS) < 0)
        return NULL;
    for (int i = 0; i < LENGTH(tables); i++)
        if (PyModule_AddFunctions(module, tables[i]) < 0) return NULL;
    callbacks_init();
    return Py_NewRef(module);
}
