/* The handle of quantised weights is that of their bytes, with the format attached. */
#include "quantized/quantized.h"

#include <stdlib.h>

struct kn_quantized {
    kn_array packed;
};

typedef struct description {
    attachment counted;
    const block_format *format;
    shape shape;
} description;

static void description_destroy(attachment *self) { free(self); }

static const description *description_of(const kn_quantized *w) {
    static const description of_failed;
    return w && w->packed.attachment ? (const description *)w->packed.attachment : &of_failed;
}

/* The bytes never change, so to a step that is being recorded they are a constant, and no outside array. */
node *quantized_operand(call *c, kn_quantized *w, const block_format **format) {
    *format = description_of(w)->format;
    if (!w) return REFUSE(c, KN_ERROR_VALUE, "the weights are NULL");
    return *format ? call_hold(c, array_node(&w->packed)) : call_operand(c, &w->packed);
}

kn_quantized *quantized_result(call *c, const block_format *format, node *packed) {
    description *own = packed ? malloc(sizeof *own) : NULL;
    if (own) *own = (description){{1, description_destroy}, format, unpacked_shape(format, &packed->shape)};
    call_check(c, own ? shape_check(&own->shape) : packed ? FAIL_HOST_MEMORY() : KN_OK);
    kn_array *handle = call_result(c, packed);
    if (handle->status == KN_OK) handle->attachment = (attachment *)own;
    else free(own);
    return (kn_quantized *)handle;
}

node *quantizable(call *c, kn_array *x, kn_quantization id) {
    node *n = call_array(c, x);
    if (!n) return NULL;
    if (!block_format_of(id)) return REFUSE(c, KN_ERROR_VALUE, "%d is not a quantised format", (int)id);
    if (!n->shape.ndim) return REFUSE(c, KN_ERROR_VALUE, "an array with no dimensions has no blocks");
    if (n->taints & IS_TRACED)
        return REFUSE(c, KN_ERROR_VALUE, "weights cannot be made of what is being traced; make them first");
    return n;
}

kn_quantized *kn_quantized_from_bytes(kn_scope *scope, kn_array *packed, kn_quantization format) {
    BEGIN_CALL(scope, "quantized_from_bytes");
    node *n = quantizable(c, packed, format);
    const block_format *own = block_format_of(format);
    if (n && n->dtype != KN_UINT8)
        call_record_failure(c, KN_ERROR_TYPE, "the bytes must be uint8, not %s", kn_dtype_name(n->dtype));
    if (n && n->shape.extents[n->shape.ndim - 1] % own->bytes)
        call_record_failure(c, KN_ERROR_VALUE, "the last axis of shape %s is not whole %s blocks of %d bytes",
                            SHAPE_TEXT(&n->shape), own->name, own->bytes);
    return quantized_result(c, own, stored_densely(c, in_own_memory(c, n)));
}

kn_array *kn_quantized_bytes(kn_scope *scope, kn_quantized *w) {
    BEGIN_CALL(scope, "quantized_bytes");
    const block_format *format = NULL;
    return call_result(c, quantized_operand(c, w, &format));
}

kn_quantized *kn_quantized_retain(kn_quantized *w) { return (kn_quantized *)kn_retain((kn_array *)w); }
void kn_quantized_release(kn_quantized *w) { kn_release((kn_array *)w); }
kn_status kn_quantized_status(const kn_quantized *w) { return kn_array_status((const kn_array *)w); }
const char *kn_quantized_message(const kn_quantized *w) { return kn_array_message((const kn_array *)w); }

kn_quantization kn_quantized_format(const kn_quantized *w) {
    return description_of(w)->format ? description_of(w)->format->id : KN_NOT_QUANTIZED;
}

int kn_quantized_ndim(const kn_quantized *w) { return description_of(w)->shape.ndim; }
const int64_t *kn_quantized_shape(const kn_quantized *w) { return description_of(w)->shape.extents; }
