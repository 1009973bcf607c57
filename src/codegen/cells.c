/* Which cells of a stencil each thread of a GPU holds, and how they reach its neighbours. A thread holds a
 * patch of cells, row-major. A shift within the patch is free, and the patch's rim passes through shared
 * memory. */
#include "codegen/writer.h"

#include "base/util.h"

/* Between neighbours along an axis. */
typedef struct spacing {
    int cells, threads;
} spacing;

static spacing spacing_along(const nest *n, int axis) {
    spacing s = {1, 1};
    for (const tiled_axis *a = n->tiled_axes + axis + 1; a < n->tiled_axes + n->tiled_axis_count; a++)
        s.cells *= a->patch, s.threads *= a->threads;
    return s;
}

void emit_tile(const writer *w, int i) {
    const nest *n = w->nest;
    text_add(w->out,
             "    unsigned_index_t tile = block; flag_t live%1$d[HELD]; EACH(u) live%1$d[u] = true;\n", i);
    for (int axis = n->tiled_axis_count - 1; axis >= 0; axis--) {
        const tiled_axis *a = &n->tiled_axes[axis];
        const spacing apart = spacing_along(n, axis);
        text_add(w->out,
                 "    const index_t extent%1$d = %2$s, tiles%1$d = (extent%1$d + %3$d - 1) / %3$d,\n"
                 "        place%1$d = THREAD / %4$d %% %5$d * %6$d - %7$d, first%1$d = tile %% tiles%1$d * "
                 "%3$d + place%1$d,\n"
                 "        wrapped%1$d = (unsigned_index_t)(first%1$d + extent%1$d * %9$d) %% extent%1$d;\n"
                 "    tile /= tiles%1$d;\n"
                 "#define IN_PATCH%1$d(u) (u / %8$d %% %6$d)\n",
                 axis, SLOT(a->extent), tile_core(a), apart.threads, a->threads, a->patch, a->halo_before,
                 apart.cells, (int)divide_up(a->halo_before, LONGEST_SHIFT));
        text_add(w->out,
                 "    EACH(u) live%2$d[u] &= ((unsigned_index_t)(place%1$d + IN_PATCH%1$d(u)) < %3$d) & "
                 "(first%1$d + IN_PATCH%1$d(u) < extent%1$d);\n",
                 axis, i, tile_core(a));
    }
}

void emit_cell(const writer *w, int i) {
    text_add(w->out,
             "    index_t v%1$d[HELD]; EACH(u) { const index_t at = wrapped%2$d + IN_PATCH%2$d(u); "
             "v%1$d[u] = at < extent%2$d ? at : at - extent%2$d; }\n",
             i, w->nest->steps[i].x);
}

/* Which thread, counted from this one, holds the cell that a shift brings to cell u; and which of its cells.
 */
static spacing holder_of(const nest *n, const step *shift, int u) {
    spacing holder = {0};
    for (int axis = 0; axis < n->tiled_axis_count; axis++) {
        const spacing apart = spacing_along(n, axis);
        const int patch = n->tiled_axes[axis].patch,
                  at = u / apart.cells % patch + shift_along(shift->x, axis);
        const int own = (at % patch + patch) % patch;
        holder.cells += own * apart.cells, holder.threads += (at - own) / patch * apart.threads;
    }
    return holder;
}

static bool is_shift_of(const step *s, int source) { return s->kind == STEP_SHIFT && s->a == source; }

/* Numbers the cells of a value that other threads need, from 1, and gives their count. */
static int number_rim(const nest *n, int source, int number[STENCIL_MOST_CELLS]) {
    int count = 0;
    memset(number, 0, STENCIL_MOST_CELLS * sizeof *number);
    for (const step *s = n->steps + source; s < n->steps + n->step_count; s++) {
        for (int u = 0; is_shift_of(s, source) && u < n->held; u++) {
            const spacing holder = holder_of(n, s, u);
            if (holder.threads && !number[holder.cells]) number[holder.cells] = ++count;
        }
    }
    return count;
}

void emit_exchange_memory(const writer *w) {
    const nest *n = w->nest;
    int number[STENCIL_MOST_CELLS];
    int64_t most = 0;
    for (const step *s = n->steps; s < n->steps + n->step_count; s++)
        if (s->kind == STEP_SHIFT)
            most = max_i64(most, (int64_t)number_rim(n, s->a, number) * dtype_bytes(s->dtype));
    if (most)
        text_add(w->out, "    KN_SHARED uint8_t exchange[%d * THREADS] __attribute__((aligned(16)));\n",
                 (int)most);
}

/* All of a value's shifts are made at the first. */
void emit_shifts(const writer *w, int first) {
    const nest *n = w->nest;
    const int source = n->steps[first].a;
    for (int i = source; i < first; i++)
        if (is_shift_of(&n->steps[i], source)) return;
    const char *type = element_type(n->steps[source].dtype);
    int number[STENCIL_MOST_CELLS];
    char cell[16];
    number_rim(n, source, number);
    text_add(w->out, "    KN_SYNC();\n   ");
    for (int u = 0; u < n->held; u++) {
        snprintf(cell, sizeof cell, "%d", u);
        if (number[u])
            text_add(w->out, " RIM(%s, %d, 0) = %s;", type, number[u] - 1,
                     value_phrase(w, source, cell).chars);
    }
    text_add(w->out, "\n    KN_SYNC();\n");
    for (int i = first; i < n->step_count; i++) {
        if (!is_shift_of(&n->steps[i], source)) continue;
        text_add(w->out, "    const %s v%d[HELD] = {", type, i);
        for (int u = 0; u < n->held; u++) {
            const spacing holder = holder_of(n, &n->steps[i], u);
            snprintf(cell, sizeof cell, "%d", holder.cells);
            if (holder.threads)
                text_add(w->out, "RIM(%s, %d, %d), ", type, number[holder.cells] - 1, holder.threads);
            else text_add(w->out, "%s, ", value_phrase(w, source, cell).chars);
        }
        text_add(w->out, "};\n");
    }
}
