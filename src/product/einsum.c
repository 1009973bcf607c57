/* einsum: reading the subscripts, and choosing the order of the contractions. */
#include "product/contract.h"

#include <inttypes.h>
#include <kiln/matmul.h>
#include <math.h>
#include <string.h>

/* Every order is tried for up to SEARCHED_TERMS terms. With more, the cheapest step is taken. */
enum { MOST_OPERANDS = 64, SEARCHED_TERMS = 6 };

/* A letter's label is its place here. The axes of an ellipsis follow, with its last axis last. */
static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
enum { LETTERS = sizeof letters - 1 };

typedef struct equation {
    int count;
    term terms[MOST_OPERANDS];
    labels result;
    int64_t extents[LABEL_LIMIT];
    int uses[LABEL_LIMIT];
} equation;

/* One operand's subscripts, or the result's. */
typedef struct word {
    labels named;
    int ellipsis; /* how many letters come before it; -1 if there is none */
} word;

/* Reads up to a comma, an arrow or the end. */
static word read_word(call *c, const char **text) {
    word w = {.ellipsis = -1};
    for (const char *at = *text; *at && *at != ',' && strncmp(at, "->", 2) != 0 && c->status == KN_OK;
         *text = ++at) {
        const char *letter = strchr(letters, *at);
        if (letter && w.named.count < KN_MAX_DIMS)
            w.named.items[w.named.count++] = (uint8_t)(letter - letters);
        else if (letter)
            call_record_failure(c, KN_ERROR_VALUE, "that takes more than %d dimensions", KN_MAX_DIMS);
        else if (strncmp(at, "...", 3) == 0 && w.ellipsis < 0) w.ellipsis = w.named.count, at += 2;
        else if (*at != ' ')
            call_record_failure(c, KN_ERROR_VALUE,
                                "a subscript is a letter or one \"...\", but found \"%.16s\"", at);
    }
    return w;
}

static labels spelled_out(const word *w, int ndim) {
    labels all = {ndim, {0}};
    const int unnamed = ndim - w->named.count;
    for (int d = 0, next = 0; d < ndim; d++) {
        const bool is_unnamed = d >= w->ellipsis && d < w->ellipsis + unnamed;
        all.items[d] =
            is_unnamed ? (uint8_t)(LABEL_LIMIT - unnamed + d - w->ellipsis) : w->named.items[next++];
    }
    return all;
}

/* An extent of 1 broadcasts against other operands, but not within one. */
static void note_extents(call *c, equation *e, const term *t) {
    for (int d = 0; d < t->axes.count; d++) {
        const int label = t->axes.items[d];
        const int64_t extent = t->x->shape.extents[d], own = t->x->shape.extents[place_of(&t->axes, label)];
        if (!e->uses[label]++ || e->extents[label] == 1) e->extents[label] = extent;
        char name[] = "...";
        if (label < LETTERS) name[0] = letters[label], name[1] = 0;
        if (extent != own || (extent != 1 && extent != e->extents[label]))
            call_record_failure(c, KN_ERROR_VALUE,
                                "'%s' has extent %" PRId64 " in shape %s, and also extent %" PRId64, name,
                                extent, SHAPE_TEXT(&t->x->shape), extent != own ? own : e->extents[label]);
    }
}

static bool read_operands(call *c, equation *e, const char **text) {
    for (int i = 0; i < e->count && c->status == KN_OK; i++) {
        term *t = &e->terms[i];
        const word w = read_word(c, text);
        const int ndim = t->x->shape.ndim;
        if ((**text == ',') != (i + 1 < e->count))
            return REFUSE(c, KN_ERROR_VALUE, "the subscripts are for %s operands than the %d given",
                          **text == ',' ? "more" : "fewer", e->count);
        if (w.named.count > ndim || (w.named.count < ndim && w.ellipsis < 0))
            return REFUSE(c, KN_ERROR_VALUE, "operand %d has shape %s, but %d subscripts", i,
                          SHAPE_TEXT(&t->x->shape), w.named.count);
        *text += **text == ',';
        t->axes = spelled_out(&w, ndim);
        note_extents(c, e, t);
    }
    return c->status == KN_OK;
}

/* Without an arrow, the result has the ellipsis and then, in alphabetical order, the letters used once. */
static bool read_result(call *c, equation *e, const char *text) {
    char implied[3 + LETTERS + 1] = "...";
    for (int label = 0, length = 3; label < LETTERS; label++)
        if (e->uses[label] == 1) implied[length++] = letters[label];
    text = *text ? text + 2 : implied;
    const word w = read_word(c, &text);
    int unnamed = 0;
    for (int label = LETTERS; label < LABEL_LIMIT; label++) unnamed += e->uses[label] > 0;
    if (*text) return REFUSE(c, KN_ERROR_VALUE, "the result's subscripts are followed by \"%.16s\"", text);
    if (unnamed && w.ellipsis < 0)
        return REFUSE(c, KN_ERROR_VALUE, "the result's subscripts lack the operands' \"...\"");
    if (w.named.count + unnamed > KN_MAX_DIMS)
        return REFUSE(c, KN_ERROR_VALUE, "that takes more than %d dimensions", KN_MAX_DIMS);
    for (int d = 0; d < w.named.count; d++) {
        const int label = w.named.items[d];
        if (!e->uses[label] || place_of(&w.named, label) < d)
            return REFUSE(c, KN_ERROR_VALUE, "the result has '%c'%s", letters[label],
                          e->uses[label] ? " twice" : ", but no operand does");
    }
    e->result = spelled_out(&w, w.named.count + unnamed);
    return c->status == KN_OK;
}

/* Takes the diagonals, and drops the axes of extent 1. */
static term simplified(call *c, term t) {
    labels own = {0};
    for (int d = 0; t.x && d < t.axes.count; d++)
        if (t.x->shape.extents[d] != 1 && place_of(&own, t.axes.items[d]) < 0)
            own.items[own.count++] = t.axes.items[d];
    return (term){arranged(c, t, &own), own};
}

/* The labels that are still needed once terms i and j have been taken. */
static label_set needed_beyond(const equation *e, const label_set *sets, int count, int i, int j) {
    label_set needed = set_of(&e->result);
    for (int other = 0; other < count; other++)
        if (other != i && other != j) needed |= sets[other];
    return needed;
}

static double size_of(const equation *e, label_set set) {
    double size = 1;
    for (int first = 0; set; first += 64, set >>= 64)
        for (uint64_t bits = (uint64_t)set; bits; bits &= bits - 1)
            size *= (double)e->extents[first + __builtin_ctzll(bits)];
    return size;
}

typedef struct pairing {
    int i, j; /* i < j. The product replaces term i, and the last term moves to j */
    double multiplications;
} pairing;

static pairing best_pairing(const equation *e, const label_set *sets, int count) {
    pairing best = {0, 1, INFINITY};
    for (int j = 1; j < count; j++) {
        for (int i = 0; i < j; i++) {
            /* With no look ahead, an outer product seems cheaper than it turns out. */
            if (count > SEARCHED_TERMS && !(sets[i] & sets[j])) continue;
            double cost = size_of(e, sets[i] | sets[j]);
            if (count > 2 && count <= SEARCHED_TERMS && cost < best.multiplications) {
                label_set rest[SEARCHED_TERMS];
                memcpy(rest, sets, (size_t)count * sizeof *rest);
                rest[i] = (sets[i] | sets[j]) & needed_beyond(e, sets, count, i, j);
                rest[j] = rest[count - 1];
                cost += best_pairing(e, rest, count - 1).multiplications;
            }
            if (cost < best.multiplications) best = (pairing){i, j, cost};
        }
    }
    return best;
}

static node *contract_all(call *c, equation *e, bool allows_tf32) {
    term *terms = e->terms;
    label_set sets[MOST_OPERANDS];
    for (int i = 0; i < e->count; i++) sets[i] = set_of(&terms[i].axes);
    for (int i = 0; i < e->count; i++) {
        terms[i] = summed(c, terms[i], needed_beyond(e, sets, e->count, i, i));
        sets[i] = set_of(&terms[i].axes);
    }
    for (int count = e->count; count > 1; count--) {
        const pairing s = best_pairing(e, sets, count);
        terms[s.i] =
            contracted(c, terms[s.i], terms[s.j], needed_beyond(e, sets, count, s.i, s.j), allows_tf32);
        sets[s.i] = set_of(&terms[s.i].axes);
        terms[s.j] = terms[count - 1], sets[s.j] = sets[count - 1];
    }
    return arranged(c, terms[0], &e->result);
}

/* Whether some sum or product is an operand of another. */
static bool has_intermediates(const equation *e) {
    if (e->count != 2) return e->count > 2;
    const label_set in_just_one = set_of(&e->terms[0].axes) ^ set_of(&e->terms[1].axes);
    return (in_just_one & ~set_of(&e->result)) != 0;
}

static node *einsum(call *c, const char *subscripts, int count, kn_array *const *operands, bool allows_tf32) {
    if (!subscripts || !operands) return REFUSE(c, KN_ERROR_VALUE, "the subscripts or the operands are NULL");
    if (count < 1 || count > MOST_OPERANDS)
        return REFUSE(c, KN_ERROR_VALUE, "it takes from 1 to %d operands, not %d", MOST_OPERANDS, count);
    equation e = {.count = count};
    node *given[MOST_OPERANDS];
    for (int i = 0; i < count; i++) e.terms[i].x = given[i] = call_operand(c, operands[i]);
    kn_dtype dtype = KN_BOOL;
    kn_device *device = NULL;
    if (!promote(c, count, given, &dtype, &device) || !call_device(c, &device) ||
        !read_operands(c, &e, &subscripts) || !read_result(c, &e, subscripts))
        return NULL;
    for (int i = 0; i < count; i++)
        e.terms[i] = simplified(c, (term){converted_on(c, given[i], dtype, device), e.terms[i].axes});
    /* 16-bit floats are rounded once, at the end. */
    const kn_dtype working = has_intermediates(&e) ? dtype_worked_in(dtype) : dtype;
    for (int i = 0; i < count; i++) e.terms[i].x = converted(c, e.terms[i].x, working);
    return converted(c, contract_all(c, &e, allows_tf32), dtype);
}

kn_array *kn_einsum(kn_scope *scope, const char *subscripts, int count, kn_array *const *operands,
                    const kn_matmul_options *options) {
    BEGIN_CALL(scope, "einsum");
    kn_matmul_options o = {0};
    call_options(c, options, &o, sizeof o);
    return call_result(c, einsum(c, subscripts, count, operands, o.tf32));
}
