/* Compares a user's OpenCL kernel with the signature that they declared. */
#include "backends/opencl/signature.h"

#include "base/dtype.h"
#include "base/error.h"

#include <string.h>

/* 0 if the driver does not tell. */
static uint32_t address_space(opencl_kernel entry, int position) {
    uint32_t space = 0;
    opencl.clGetKernelArgInfo(entry, (uint32_t)position, OPENCL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space,
                              &space, NULL);
    return space;
}

/* A vector, a struct or a typedef may stand for anything, and an integer for the bits of what OpenCL lacks.
 */
static bool may_stand_for(const char *type, kn_dtype dtype) {
    static const char *const names[] = {"char", "short", "int",  "long", "uchar", "ushort",
                                        "uint", "ulong", "half", "",     "float", "double"};
    for (kn_dtype known = KN_INT8; known <= KN_FLOAT64; known++)
        if (strcmp(type, names[known - KN_INT8]) == 0)
            return known == dtype ||
                   (dtype_is_exact(known) && dtype_bytes(known) == dtype_bytes(dtype) &&
                    (dtype == KN_BOOL || dtype_is_narrow(dtype))) ||
                   known == dtype_part(dtype);
    return true;
}

static kn_status match_parameter(opencl_kernel entry, int position, const kernel_parameter *declared) {
    const uint32_t space = address_space(entry, position);
    char type[128] = "?";
    opencl.clGetKernelArgInfo(entry, (uint32_t)position, OPENCL_KERNEL_ARG_TYPE_NAME, sizeof type, type,
                              NULL);
    type[strcspn(type, "*")] = 0;
    const bool is_array = space != OPENCL_KERNEL_ARG_ADDRESS_PRIVATE;
    if (!space || (space != OPENCL_KERNEL_ARG_ADDRESS_LOCAL && is_array == declared->is_array &&
                   may_stand_for(type, declared->dtype)))
        return KN_OK;
    return FAIL(KN_ERROR_TYPE, "parameter %s is declared as %s %s, but the kernel takes %s%s%s",
                declared->name, declared->is_array ? "an array of" : "a value of",
                kn_dtype_name(declared->dtype), space == OPENCL_KERNEL_ARG_ADDRESS_LOCAL ? "__local " : "",
                type, is_array ? " *" : "");
}

kn_status opencl_match_signature(const kernel_signature *declared, backend_kernel *kernel) {
    uint32_t count = 0;
    TRY(opencl_check("asking about a kernel", opencl.clGetKernelInfo(kernel->entry, OPENCL_KERNEL_NUM_ARGS,
                                                                     sizeof count, &count, NULL)));
    kernel->parameter_count = declared->count;
    kernel->takes_shared = (int)count == declared->count + 1 &&
                           (!declared->is_native ||
                            address_space(kernel->entry, declared->count) == OPENCL_KERNEL_ARG_ADDRESS_LOCAL);
    if ((int)count != declared->count + kernel->takes_shared)
        return FAIL(KN_ERROR_TYPE, "%d parameters are declared, but the kernel takes %u", declared->count,
                    count);
    for (int i = 0; i < declared->count; i++) {
        const kernel_parameter *p = &declared->parameters[i];
        if (declared->is_native) TRY(match_parameter(kernel->entry, i, p));
        kernel->value_bytes[i] = (uint8_t)(p->is_array ? 0 : dtype_bytes(p->dtype));
    }
    return KN_OK;
}
