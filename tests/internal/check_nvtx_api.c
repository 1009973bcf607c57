/* Compiles only if Kiln's side of the NVTX handshake agrees with the toolkit's headers. */
#include "trace/nvtx.h"

#include <nvtx3/nvToolsExt.h>

#define HOLDS(condition) _Static_assert(condition, #condition)
#define SAME_VALUE(ours, theirs) HOLDS((int)(ours) == (int)(theirs))
SAME_VALUE(NVTX_EDITION, NVTX_VERSION);
SAME_VALUE(NVTX_EXPORT_MODULES, NVTX_ETID_CALLBACKS);
SAME_VALUE(NVTX_EXPORT_EDITION, NVTX_ETID_VERSIONINFO);
SAME_VALUE(NVTX_MODULES + 1, NVTX_CB_MODULE_SIZE);
SAME_VALUE(NVTX_CORE, NVTX_CB_MODULE_CORE);
SAME_VALUE(NVTX_SLOT_PUSH, NVTX_CBID_CORE_RangePushA);
SAME_VALUE(NVTX_SLOT_POP, NVTX_CBID_CORE_RangePop);

#define FITS(module) HOLDS((int)NVTX_CBID_##module##_SIZE <= (int)NVTX_SLOTS)
FITS(CORE);
FITS(CORE2);
FITS(CUDA);
FITS(CUDART);
FITS(OPENCL);
FITS(SYNC);

#define SAME_TYPE(ours, theirs) HOLDS(__builtin_types_compatible_p(ours, theirs))
SAME_TYPE(nvtx_function **, NvtxFunctionTable);
SAME_TYPE(nvtx_push_function *, nvtxRangePushA_impl_fntype);
SAME_TYPE(nvtx_pop_function *, nvtxRangePop_impl_fntype);
SAME_TYPE(nvtx_attach_function *, NvtxInitializeInjectionNvtxFunc_t);

#define SAME_FIELD(ours, our_field, theirs, their_field)               \
    HOLDS(sizeof(ours) == sizeof(theirs));                             \
    HOLDS(offsetof(ours, our_field) == offsetof(theirs, their_field)); \
    SAME_TYPE(__typeof__(((ours *)0)->our_field), __typeof__(((theirs *)0)->their_field))
SAME_FIELD(nvtx_modules, find, NvtxExportTableCallbacks, GetModuleFunctionTable);
SAME_FIELD(nvtx_edition, edition, NvtxExportTableVersionInfo, version);
SAME_FIELD(nvtx_edition, note_profiler, NvtxExportTableVersionInfo, SetInjectionNvtxVersion);

int main(void) { return 0; }
