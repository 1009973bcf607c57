/* Running a loop. A short one is unrolled into the graph. A long one has a few steps recorded as a program,
 * in which they fuse and share passes over memory just as a plain loop's would, and repeats that. */
#include "transform/loop.h"

#include "base/util.h"
#include "exec/evaluate.h"
#include "exec/repeat.h"
#include "lower/cost.h"
#include "transform/allowance.h"

#include <kiln/loop.h>
#include <string.h>

/* In nodes. */
enum { LARGEST_PROGRAM = 4096, LARGEST_RECORDED = 1 << 21 };

static _Atomic(bool (*)(void)) interrupt_check;

void kn_set_interrupt_check(bool (*is_interrupted)(void)) { interrupt_check = is_interrupted; }

bool may_go_on(call *c) {
    bool (*is_interrupted)(void) = interrupt_check;
    if (c->status == KN_OK && is_interrupted && is_interrupted())
        call_record_failure(c, KN_ERROR_INTERRUPTED, "interrupted");
    return c->status == KN_OK;
}

typedef struct run {
    const loop_plan *plan;
    const function *body;
    node *const *operands;
    kn_device *device;
    /* References to the states, to the outputs so far and, if it has rows or outputs, to the next row's
     * number. */
    node **carried;
    int carried_count;
    int64_t done;
} run;

static int64_t row_at(const loop_plan *plan, int64_t turn) {
    return plan->is_reversed ? plan->steps - 1 - turn : turn;
}

/* `values` begins with the states and the rows, and has room for the rest. The new states replace those. */
static void take_step(call *c, const run *r, uint64_t key, int64_t row, node **values, node **results) {
    const loop_plan *plan = r->plan;
    for (int i = plan->state_count + plan->row_count; i < r->body->graph.leaf_count; i++)
        values[i] = r->operands[i];
    if (r->body->key_use_count) key = kn_key_fold_in((kn_key){key, 0}, (uint64_t)(plan->first + row)).bits;
    if (c->status == KN_OK && function_apply(c, r->body, values, key, results))
        memcpy(values, results, (size_t)plan->state_count * sizeof(node *));
}

static void unroll(call *c, const run *r, node **results) {
    const loop_plan *plan = r->plan;
    const int states = plan->state_count, steps = (int)plan->steps;
    node **values = CALL_ALLOCATE(c, r->body->graph.leaf_count, node *),
         **rows = CALL_ALLOCATE(c, (size_t)steps * plan->output_count, node *);
    if (!rows) return;
    memcpy(values, r->operands, (size_t)states * sizeof(node *));
    for (int turn = 0; turn < steps && c->status == KN_OK; turn++) {
        const int64_t row = row_at(plan, turn);
        for (int i = states; i < states + plan->row_count; i++) values[i] = row_of(c, r->operands[i], row);
        take_step(c, r, plan->key, row, values, results);
        for (int i = 0; i < plan->output_count; i++)
            rows[(size_t)i * steps + row] = with_unit_axes(c, results[states + i], 1);
    }
    memcpy(results, values, (size_t)states * sizeof(node *));
    for (int i = 0; i < plan->output_count && c->status == KN_OK; i++)
        results[states + i] =
            !steps       ? zeros_like(c, with_batch_axis(c, function_result(r->body, states + i), NULL, 0))
            : steps == 1 ? rows[i]
                         : concatenated(c, steps, rows + (size_t)i * steps, 0);
}

/* The rows of x from one that is data on. */
static node *rows_from(call *c, node *x, node *first, int64_t count, bounds b) {
    if (!x) return NULL;
    shape line = {x->shape.ndim, {count}};
    for (int d = 1; d < line.ndim; d++) line.extents[d] = 1;
    node *positions = count > 1 ? binary(c, OP_add, first, positions_along(c, x->device, &line, 0))
                                : reshaped(c, first, &line);
    return gathered(c, x, positions, 0, b);
}

static node *with_rows(call *c, node *all, node *first, node *rows) {
    if (!rows || !rows->size || c->status != KN_OK) return all;
    node *place = rows_from(c, call_hold(c, node_blank(all->device, all->dtype, &all->shape)), first,
                            rows->shape.extents[0], BOUNDS_SKIP);
    return place ? call_hold(c, node_scatter(all, rows, place, OP_where)) : NULL;
}

/* Replaces what is carried by what it is after at most STEPS_IN_PROGRAM more steps. A small output's rows
 * are written together, to spare launches; a large one's at once, to spare memory. */
static void take_steps(call *c, const run *r, uint64_t key, int count, node **carried) {
    const loop_plan *plan = r->plan;
    const int states = plan->state_count, outputs = plan->output_count,
              direction = plan->is_reversed ? -1 : 1;
    node **values = CALL_ALLOCATE(c, r->body->graph.leaf_count, node *),
         **results = CALL_ALLOCATE(c, states + outputs, node *),
         **rows = CALL_ALLOCATE(c, (size_t)count * outputs, node *);
    if (!rows) return;
    node *const first = r->carried_count > states ? carried[states + outputs] : NULL, *at = first;
    memcpy(values, carried, (size_t)states * sizeof(node *));
    for (int turn = 0; turn < count && c->status == KN_OK; turn++) {
        if (first && turn) at = binary(c, OP_add, first, weak_int(c, (int64_t)turn * direction));
        for (int i = states; i < states + plan->row_count; i++)
            values[i] = without_unit_axes(c, rows_from(c, r->operands[i], at, 1, BOUNDS_KNOWN), 1);
        take_step(c, r, key, row_at(plan, r->done + turn), values, results);
        for (int i = 0; i < outputs && c->status == KN_OK; i++) {
            node **own = rows + (size_t)i * count, *row = with_unit_axes(c, results[states + i], 1);
            own[plan->is_reversed ? count - 1 - turn : turn] = row;
            if (row && row->size * count >= SMALL_WORK)
                carried[states + i] = with_rows(c, carried[states + i], at, row);
            else if (turn == count - 1 && c->status == KN_OK)
                carried[states + i] = with_rows(c, carried[states + i], plan->is_reversed ? at : first,
                                                concatenated(c, count, own, 0));
        }
    }
    memcpy(carried, values, (size_t)states * sizeof(node *));
    if (first) carried[states + outputs] = binary(c, OP_add, first, weak_int(c, (int64_t)count * direction));
}

/* Adds steps to the pending graph. */
static void advance(call *outer, run *r, int count) {
    BEGIN_NESTED_CALL(c, outer);
    node **next = CALL_ALLOCATE(c, r->carried_count, node *);
    if (next)
        take_steps(c, r, r->plan->key, count,
                   memcpy(next, r->carried, (size_t)r->carried_count * sizeof(node *)));
    for (int i = 0; i < r->carried_count && c->status == KN_OK; i++) {
        node *old = r->carried[i];
        r->carried[i] = node_retain(next[i]), node_release(old);
    }
    r->done += count, outer->status = call_end(c);
}

static void store_carried(call *c, const run *r) {
    device_lock(r->device);
    if (c->status == KN_OK) call_check(c, evaluate(r->carried, r->carried_count));
    device_unlock(r->device);
}

static bool has_steps_left(call *c, const run *r, int count) {
    if (!may_go_on(c) || (r->plan->has_condition && !call_check(c, spend_turns(1)))) return false;
    return r->plan->has_condition ? integer_value(c, r->carried[r->plan->state_count - 1])
                                  : r->done + count <= r->plan->steps;
}

/* False if the body needs values, as a solve does to look at its pivots. */
static bool record_steps(call *c, const run *r, int count, recorder *recording, node **stand_ins,
                         node **results) {
    const uint64_t key = unlikely_key();
    if (!call_check(c, recorder_start(recording, key))) return false;
    for (int i = 0; i < r->carried_count && c->status == KN_OK; i++) {
        const node *like = i < r->plan->state_count ? function_parameter(r->body, i) : r->carried[i];
        if (!(results[i] = stand_ins[i] = call_hold(c, node_stand_in(like, r->device)))) break;
        node_take_facts(stand_ins[i], like), stand_ins[i]->is_overwritable = true;
    }
    take_steps(c, r, key, count, results);
    for (int i = 0; i < r->carried_count && results[i] && c->status == KN_OK; i++)
        if (node_is_leaf(results[i]) || !(results[i]->taints & READS_STEP_INPUT))
            results[i] = in_own_memory(c, results[i]);
    return recorder_stop(recording) == KN_OK && c->status == KN_OK;
}

static void repeat_steps(call *outer, run *r, int count) {
    BEGIN_NESTED_CALL(c, outer);
    node **stand_ins = CALL_ALLOCATE(c, r->carried_count, node *),
         **results = CALL_ALLOCATE(c, r->carried_count, node *);
    recorder recording = {0};
    if (results && record_steps(c, r, count, &recording, stand_ins, results)) {
        repetition again = {r->carried_count,
                            stand_ins,
                            results,
                            r->carried,
                            &recording.keys,
                            r->plan->key,
                            r->plan->is_reversed ? -count : count,
                            0};
        while (has_steps_left(c, r, count)) {
            c->status =
                repeat_program(&again, r->plan->has_condition ? again.runs + 1 : r->plan->steps / count);
            r->done = again.runs * count;
        }
    } else if (c->status != KN_ERROR_MEMORY) {
        c->status = KN_OK;
    }
    recorder_free(&recording);
    outer->status = call_end(c);
}

/* What every step reads is computed once, unless that would take more memory than what it comes from. */
static void store_invariants(call *c, const run *r) {
    for (int i = r->plan->state_count; i < r->body->graph.leaf_count && c->status == KN_OK; i++) {
        kn_device *device = r->operands[i]->device;
        device_lock(device);
        node *base = call_hold(c, node_retain(beneath_views(r->operands[i])));
        if (base && r->body->graph.members[i].uses && !node_is_leaf(base) &&
            is_compact(base->size, base->footprint))
            call_check(c, evaluate(&base, 1));
        device_unlock(device);
    }
}

static void begin_carrying(call *outer, run *r) {
    BEGIN_NESTED_CALL(c, outer);
    const loop_plan *plan = r->plan;
    for (int i = 0; i < r->carried_count && c->status == KN_OK; i++) {
        node *n = i < plan->state_count ? r->operands[i] : NULL;
        const bool is_output = !n && i < plan->state_count + plan->output_count;
        const node *all =
            is_output ? with_batch_axis(c, function_result(r->body, i), NULL, plan->steps) : NULL;
        if (all) n = allocated(c, r->device, all->dtype, &all->shape);
        else if (!n) n = placed(c, weak_int(c, row_at(plan, 0)), r->device);
        if (n) r->carried[i] = node_retain(n);
    }
    outer->status = call_end(c);
}

static void run_long(call *c, run *r, int steps_in_program, node **results) {
    const int result_count = r->plan->state_count + r->plan->output_count;
    r->carried_count = result_count + (r->plan->row_count || r->plan->output_count);
    if (!(r->carried = CALL_ALLOCATE(c, r->carried_count, node *))) return;
    store_invariants(c, r);
    begin_carrying(c, r);
    if (steps_in_program && c->status == KN_OK && !step_is_being_recorded())
        repeat_steps(c, r, steps_in_program);
    /* Without a program, it goes step by step. */
    for (const bool has_repeated = r->done; !has_repeated && has_steps_left(c, r, 1);)
        advance(c, r, 1), store_carried(c, r);
    if (!r->plan->has_condition && r->done < r->plan->steps && c->status == KN_OK)
        advance(c, r, (int)(r->plan->steps - r->done));
    /* The steps that were left over may fuse with what follows, unless they would keep whole arrays of rows.
     */
    if (r->plan->row_count) store_carried(c, r);
    for (int i = 0; i < r->carried_count; i++) {
        node *n = r->carried[i] ? call_hold(c, r->carried[i]) : NULL;
        if (i < result_count) results[i] = n;
    }
}

static bool is_on_one_device(const run *r) {
    for (int i = 0; i < r->body->graph.count; i++)
        if (r->body->graph.members[i].node->device != r->device) return false;
    return true;
}

/* A GPU waits while the host records, which a large program must run several times to repay. */
static int choose_steps_in_program(const run *r) {
    enum { SMALL_PROGRAM = 512, RUNS_TO_REPAY = 8 };
    const int64_t size = r->body->size;
    if (r->plan->has_condition) return size <= LARGEST_PROGRAM;
    int64_t steps = min_i64(STEPS_IN_PROGRAM, LARGEST_PROGRAM / size);
    while (!device_is_cpu(r->device) && steps >= 4 && steps * size > SMALL_PROGRAM &&
           steps * RUNS_TO_REPAY > r->plan->steps)
        steps /= 2;
    return (int)steps;
}

int64_t run_loop(call *c, const loop_plan *plan, const function *body, node *const *operands,
                 node **results) {
    if (c->status != KN_OK || !body->graph.root_count) return plan->steps;
    if (!plan->has_condition && !call_check(c, spend_turns(plan->steps))) return 0;
    run r = {plan, body, operands, function_result(body, 0)->device, NULL, 0, 0};
    const int steps_in_program = choose_steps_in_program(&r);
    const bool is_spread = !is_on_one_device(&r),
               is_short = plan->steps < max_i64(2 * (int64_t)steps_in_program, 2);
    if (plan->has_condition && is_spread)
        call_record_failure(c, KN_ERROR_VALUE, "its step must keep to one device");
    if (plan->has_condition || !(is_short || is_spread || step_is_being_recorded())) {
        run_long(c, &r, steps_in_program, results);
        return r.done;
    }
    if (!is_short && saturating_product(plan->steps, body->size) > LARGEST_RECORDED)
        call_record_failure(c, KN_ERROR_VALUE,
                            "a loop that is recorded, or uses several devices, is unrolled, and may have at "
                            "most %d operations in all",
                            LARGEST_RECORDED);
    unroll(c, &r, results);
    return plan->steps;
}
