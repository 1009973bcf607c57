/* A contraction on tiles, weighed against a library's product and a kernel after it. */
#include "passes/contractions.h"

#include "base/util.h"
#include "graph/layout.h"

#include <math.h>

enum { LATENCIES_TO_GAIN = 4 }; /* for less, the longer compile is not repaid */

static int64_t squares_down(const gemm_problem *p) { return p->batch * divide_up(p->m, CONTRACTION_SIDE); }

/* Of the blocks' time, in squares: whole waves of them, each of which first fills its pipeline. */
static int64_t squares_in_turn(const compiler *k, const gemm_problem *p, int64_t squares_of_block) {
    const int64_t blocks = squares_down(p) * divide_up(p->n, squares_of_block * CONTRACTION_SIDE);
    return round_up(blocks, CONTRACTION_BLOCKS_AT_ONCE * (int64_t)k->device->facts.processors) *
           squares_of_block;
}

/* A sum rounds by its spans, so they depend on nothing but shapes and the device. */
int64_t span_of(const compiler *k, const contraction *c) {
    enum { MOST_SQUARES = 256 };
    int64_t best = 1;
    double least = INFINITY;
    for (int64_t squares = 1; squares <= min_i64(MOST_SQUARES, divide_up(c->problem.n, CONTRACTION_SIDE));
         squares++) {
        const double time = (double)squares_in_turn(k, &c->problem, squares) * (1 + 0.5 / (double)squares);
        if (time < least) least = time, best = squares;
    }
    return best * CONTRACTION_SIDE;
}

static const product_prices *prices_for(const compiler *k, kn_dtype tile) {
    return dtype_is_half(tile) && k->device->facts.has_warp_groups ? &k->target->half_products
                                                                   : &k->target->float_products;
}

static double stored_bytes(node *x) {
    return (double)min_i64((int64_t)node_bytes(beneath_views(x)), (int64_t)node_bytes(x));
}

static bool is_only_a_bias(const contraction *c) {
    return !c->reduction && c->member_count == 1 && c->last->op == OP_add && c->side_count == 1 &&
           c->sides[0]->size == c->problem.n;
}

bool tiles_pay(const compiler *k, const contraction *c, bool is_stored_anyway) {
    if (k->device->facts.shuns_tiles) return false;
    const costs *prices = &k->target->prices;
    const product_prices *each = prices_for(k, c->tile);
    const gemm_problem *p = &c->problem;
    const double sums = (double)c->product->size, product_bytes = (double)node_bytes(c->product);
    double factor_bytes = 0, copying = 0, term = each->by_tiles;
    for (int i = 0; i < 2; i++) {
        const kn_dtype stored = gemm_type_of(p, i ? p->b : p->a);
        node *x = c->product->inputs[i];
        const double elements = stored_bytes(x) / dtype_bytes(x->dtype);
        factor_bytes += elements * dtype_bytes(c->tile);
        if (stored != c->tile)
            copying += launch_cost(prices, elements * (dtype_bytes(stored) + dtype_bytes(c->tile)), 0);
        /* Threads copy what has to be converted, or has no whole pieces, and the copies are not run ahead. */
        if (stored != c->tile || (p->k | p->n) * dtype_bytes(stored) % 16) term += each->of_slow_loads;
    }
    double arithmetic = c->reduction ? fold_finds_position(c->reduction->op) ? 4 : 1 : 0;
    int code = 0;
    for (int i = 0; i < c->member_count; i++) {
        const element_cost own = c->members[i]->primitive->cost(c->members[i], prices);
        arithmetic += own.arithmetic, code += own.code;
    }
    /* A thread has a copy of the consumer for each of its sums. */
    if (code * CONTRACTION_SIDE * CONTRACTION_SIDE / contraction_threads(c->tile) > 2 * prices->most_code)
        return false;
    if (c->reduction && node_bytes(c->product) > memory_room(k->device)) return true;
    double moved = c->reduction ? 0 : (double)node_bytes(c->last), storing_sides = 0, side_loads = 0;
    for (int i = 0; i < c->side_count; i++) {
        const node *base = beneath_views(c->sides[i]);
        moved += stored_bytes(c->sides[i]),
            side_loads += c->sides[i]->size == c->product->size ? each->of_side : 0;
        if (node_class(base) != CLASS_MEMORY && node_class(base) < CLASS_SCATTER)
            storing_sides += launch_cost(prices, stored_bytes(c->sides[i]), 0);
    }

    const double by_library = copying +
                              launch_cost(prices, factor_bytes, sums * ((double)p->k * each->by_library)) +
                              product_bytes * prices->byte;
    const bool saves_kernel = (c->reduction || (is_stored_anyway && c->member_count)) && !is_only_a_bias(c);
    const double by_kernel = saves_kernel ? launch_cost(prices, product_bytes + moved, sums * arithmetic) : 0;

    const int64_t squares = span_of(k, c) / CONTRACTION_SIDE;
    const double computed = (double)squares_in_turn(k, p, squares) * CONTRACTION_SIDE * CONTRACTION_SIDE;
    const double of_sum = (double)round_up(p->k, 64 / dtype_bytes(c->tile)) * term +
                          each->of_block / (double)squares + (c->reduction ? 0 : each->of_store) +
                          arithmetic * each->of_consumer + side_loads;
    const double by_tiles = storing_sides + launch_cost(prices, factor_bytes + moved, computed * of_sum) +
                            (c->reduction ? prices->latency : 0);
    return by_tiles + LATENCIES_TO_GAIN * prices->latency < by_library + by_kernel;
}
