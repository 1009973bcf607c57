/* Which rules each primitive has. They are written in operations, so a primitive cannot name its own. */
#include "transform/rules.h"

#include "base/util.h"
#include "graph/tracer.h"

const primitive_rules *rules_for(const node *n) {
    static const primitive_rules none = {0};
    static const struct {
        const primitive *primitive;
        const primitive_rules *rules;
    } table[] = {{&apply_primitive, &apply_rules},     {&view_primitive, &view_rules},
                 {&reshape_primitive, &reshape_rules}, {&argument_primitive, &identity_rules},
                 {&copy_primitive, &identity_rules},   {&roll_primitive, &roll_rules},
                 {&concat_primitive, &concat_rules},   {&update_primitive, &update_rules},
                 {&gather_primitive, &gather_rules},   {&scatter_primitive, &scatter_rules}};
    for (int i = 0; i < LENGTH(table); i++)
        if (table[i].primitive == n->primitive) return table[i].rules;
    return &none;
}
