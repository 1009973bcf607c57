/* Random writes: to slices, through views, to an interior and its boundaries, and scatters. */
#include "programs/generator.h"

/* On Kiln's side this is only a shape, of which views can be taken. */
static value *positions_of(const value *x) {
    value *positions = made(kn_zeros(s, NULL, KN_INT64, x->host.shape.ndim, x->host.shape.of),
                            positions_in(&x->host.shape), scratch_text("the positions of v%d", x->name));
    positions->is_stand_in = true;
    return positions;
}

static value *part_at(value *x, const value *positions, const subscripts *list) {
    const dense shown = dense_new(x->host.dtype, &positions->host.shape);
    for (int64_t i = 0; i < shown.size; i++) shown.at[i] = x->host.at[low_bits(positions->host.at[i])];
    return carrying(made(kn_index(s, x->kiln, list->count, list->items), shown,
                         scratch_text("v%d at v%d", x->name, positions->name)),
                    x);
}

/* What to write to a part of x. It often reads x, at that part or elsewhere. */
static value *random_source(value *x, value *part) {
    value *source = partner_of(part, false);
    if (one_in(4) && part->host.size <= x->host.size) source = random_run(x, &part->host.shape);
    else if (one_in(6) && part->host.size && part->host.shape.ndim) source = random_neighbours(part);
    if (one_in(2)) source = random_binary(part, source);
    if (one_in(8)) source = weak(x->host.dtype, (double)varying_below(2));
    /* A write refuses to drop an imaginary part. */
    return is_complex(source->host.dtype) && !is_complex(x->host.dtype) ? cast(source, x->host.dtype)
                                                                        : source;
}

static void write_on_host(value *x, const value *positions, const value *source, kn_scatter_op op) {
    const function combine = op == KN_SCATTER_ADD ? ADD : op == KN_SCATTER_MIN ? MINIMUM : MAXIMUM;
    dense spread = dense_broadcast(&source->host, &positions->host.shape);
    for (int64_t i = 0; i < spread.size; i++) {
        number *place = &x->host.at[low_bits(positions->host.at[i])];
        const number written = cast_to(x->host.dtype, spread.dtype, spread.at[i]);
        *place = op == KN_SCATTER_SET ? written : function_value(combine, x->host.dtype, *place, written);
    }
    dense_free(&spread);
    carrying(x, source);
}

/* With the step's other handles gone, a write can be in place. */
static void perhaps_clear_scope(void) {
    if (!one_in(program.steps_between_clears) || one_in(4)) return;
    list_line("  the scope is cleared\n");
    kn_scope_clear(s);
}

static void assign_at(value *x, const value *positions, const subscripts *list) {
    value *part = part_at(x, positions, list);
    const value *source = random_source(x, part);
    if (one_in(10)) remember(part);
    write_on_host(x, positions, source, KN_SCATTER_SET);
    kn_array *written = kn_retain(source->kiln);
    perhaps_clear_scope();
    list_line("  assign v%d to v%d, which is in v%d\n", source->name, part->name, x->name);
    const kn_status status = kn_assign(x->kiln, list->count, list->items, written);
    kn_release(written);
    assert_ok(status);
}

static void write_to_slice(value *x) {
    subscripts list = {0};
    value *positions = positions_of(x);
    if (!one_in(8)) positions = randomly_indexed(positions, &list);
    assign_at(x, positions, &list);
}

static void write_through_views(value *x) {
    value *positions = positions_of(x), *part = x;
    /* The same random views twice: of the positions, and of x. */
    for (int64_t count = 1 + random_below(3); count > 0; count--) {
        const uint64_t seed = random_bits();
        random_seed(seed), positions = random_view(positions);
        random_seed(seed), part = random_view(part);
    }
    /* A view that has been evaluated cannot be written through, and a sort may evaluate its operand. */
    value *source = partner_of(part, false);
    if (one_in(4)) source = random_run(x, &part->host.shape);
    if (one_in(2)) source = random_binary(part, source);
    if (is_complex(source->host.dtype) && !is_complex(x->host.dtype)) source = cast(source, x->host.dtype);
    write_on_host(x, positions, source, KN_SCATTER_SET);
    kn_array *view = kn_retain(part->kiln), *written = kn_retain(source->kiln);
    perhaps_clear_scope();
    list_line("  assign_view v%d to v%d, which is in v%d\n", source->name, part->name, x->name);
    const kn_status status = kn_assign_view(x->kiln, view, written);
    kn_release(view), kn_release(written);
    assert_ok(status);
}

static void write_to_box(value *x, const int64_t *starts, const extents *shape) {
    subscripts list = {0};
    value *positions = positions_of(x);
    for (int d = 0; d < shape->ndim; d++) {
        list.items[list.count++] = KN_RANGE(starts[d], starts[d] + shape->of[d]);
        positions = slice_of(positions, d, starts[d], shape->of[d]);
    }
    assign_at(x, positions, &list);
}

/* As a stencil does. Such writes are left pending, and become the boxes of one kernel. */
static void write_interior_and_boundaries(value *x) {
    const extents whole = x->host.shape;
    extents shape = whole;
    int64_t starts[MOST_DIMS] = {0};
    for (int d = 0; d < whole.ndim; d++)
        if (whole.of[d] > 4) starts[d] = random_below(2), shape.of[d] -= starts[d] + random_below(2);
    if (!one_in(4)) write_to_box(x, starts, &shape);
    for (int64_t count = ONE_OF(int, 0, 1, 2, 2, 4, 10); count > 0; count--) {
        const int64_t axis = random_below(whole.ndim), width = whole.of[axis] > 2 && one_in(4) ? 2 : 1;
        int64_t edge[MOST_DIMS] = {0};
        shape = whole, shape.of[axis] = width, edge[axis] = one_in(2) ? 0 : whole.of[axis] - width;
        write_to_box(x, edge, &shape);
    }
}

static void random_scatter(value *x) {
    const kn_dtype dtype = x->host.dtype;
    /* To combine, a GPU goes on until it finds no duplicates, which one that computes nothing never does. */
    const kn_scatter_op op = (kn_scatter_op)random_below(program.is_unchecked ? 1
                                                         : is_complex(dtype)  ? 2
                                                                              : 4);
    const int axis = (int)random_below(x->host.shape.ndim);
    const int64_t extent = x->host.shape.of[axis];
    /* Floats that meet in one element add up exactly only if they are small and whole. */
    const bool may_round = op == KN_SCATTER_ADD && !is_exact(dtype);
    const bool are_distinct =
        may_round && (is_half(dtype) || program.is_in_loop || !is_small_and_whole(&x->host));
    const int64_t count = one_in(3) ? extent : random_extent(are_distinct ? extent : 2 * extent);
    value *at = random_positions(&(extents){1, {count}}, extent, are_distinct);

    subscripts list = {0};
    while (list.count < axis) list.items[list.count++] = KN_ALL;
    list.items[list.count++] = KN_BY(at->kiln);
    value *all = positions_of(x);
    value *positions = made(kn_take(s, all->kiln, at->kiln, axis), dense_take(&all->host, &at->host, axis),
                            scratch_text("take(v%d, v%d, axis %d)", all->name, at->name, axis));
    positions->is_stand_in = true;
    value *source = random_source(x, part_at(x, positions, &list));
    if (may_round && !are_distinct && !source->is_stand_in) source = coarsened(cast(source, dtype));
    write_on_host(x, positions, source, op);
    kn_array *indices = kn_retain(at->kiln), *written = kn_retain(source->kiln);
    perhaps_clear_scope();
    list_line("  scatter v%d to v%d at v%d, with op %d\n", source->name, x->name, positions->name, op);
    const kn_status status = kn_scatter(x->kiln, op, list.count, list.items, written);
    kn_release(indices), kn_release(written);
    assert_ok(status);
}

void random_write(value *x) {
    if (one_in(6)) remember(x);
    const int64_t choice = random_below(x->host.size && x->host.shape.ndim ? 8 : 3);
    if (choice < 2) write_to_slice(x);
    else if (choice < 3) write_through_views(x);
    else if (choice < 6) write_interior_and_boundaries(x);
    else random_scatter(x);
}
