/* Checks the names in a portable kernel, so that it fails in the same way on every device, and with one
 * message. The CPU's compiler accepts a name that only the host knows, and any compiler reports a misused
 * tile by the dialect's inner names.
 *
 * This is no parser. A name counts as declared once it has stood where a declaration would have it, in any
 * scope, so a doubt passes to the compiler. */
#include "user/kernel.h"

#include "base/cache.h"
#include "base/util.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEEPEST_NESTING = 256, LONGEST_CHECKED_NAME = 255 };

/* A letter for each leading argument. A capital declares a thing of that family, and a small letter uses one.
 * Also: n declares a plain name, l loads a tile, w writes one, f and g are the factors, x is a quantised
 * format, i is an array that is read, and o one that is written. */
static const struct macro {
    const char *name, *roles;
} macros[] = {{"KN_CONSTANT", "n"},
              {"KN_REAL_CONSTANT", "-n"},
              {"KN_HELPER", "-n"},
              {"KN_DYNAMIC_SHARED", "-n"},
              {"KN_FOR_THREADS", "n"},
              {"KN_FOR_THREADS_2D", "nn"},
              {"KN_FOR_THREADS_3D", "nnn"},
              {"KN_BLOCK_REDUCE", "-n-n"},
              {"KN_PRIVATE", "-S"},
              {"KN_SLOT", "s"},
              {"KN_WARP_REDUCE", "s"},
              {"KN_WARP_SCAN", "s"},
              {"KN_WARP_BALLOT", "s"},
              {"KN_WARP_BROADCAST", "s"},
              {"KN_WARP_SHUFFLE", "sn"},
              {"KN_TILE", "-T"},
              {"KN_FOR_TILE", "tnn"},
              {"KN_GET", "t"},
              {"KN_SET", "w"},
              {"KN_FILL", "w"},
              {"KN_STORE", "to"},
              {"KN_LOAD", "li"},
              {"KN_LOAD_ROWS", "li-n"},
              {"KN_LOAD_EACH", "lnn"},
              {"KN_LOAD_QUANTIZED", "lxi"},
              {"KN_REDUCE_TILE", "w-t"},
              {"KN_PIPELINE", "Q"},
              {"KN_STAGED_TILE", "-T--q"},
              {"KN_FOR_STAGES", "qn-"},
              {"KN_PRODUCT", "-P"},
              {"KN_SPLIT_PRODUCT", "-P"},
              {"KN_RESET", "p"},
              {"KN_SUM", "p"},
              {"KN_FOR_PRODUCT", "pnn"},
              {"KN_MULTIPLY_ADD", "pfg"},
              {"KN_TRANSPOSED", "t"},
              {"KN_STORE_PRODUCT", "-po"},
              {"KN_ROWS", "-V"},
              {"KN_ROW", "v"},
              {"KN_FOR_ROWS", "vn"},
              {"KN_SET_ROWS", "vn"},
              {"KN_FOLD_ROWS", "v-p"},
              {"KN_ACCUMULATOR", "-At"},
              {"KN_SLOTTED_ACCUMULATOR", "-At"},
              {"KN_SINK", "a"},
              {"KN_SINK_AS", "a"},
              {"KN_SOURCE", "a"},
              {"KN_REOPEN", "a"}};

static const char types[] =
    " bool _Bool char short int long signed unsigned float double void size_t int8_t int16_t int32_t "
    "int64_t uint8_t uint16_t uint32_t uint64_t const volatile restrict static register auto extern "
    "inline typedef struct union enum ";
static const char keywords[] = " if else for while do switch case default break continue return goto sizeof "
                               "true false printf KN_UNROLL ";

/* Of the families, in a name's record. */
enum { PLAIN = 'n', TYPE = 'y', MACRO = 'm' };

typedef struct meaning {
    char family;
    const struct meaning *pipeline; /* of a staged tile */
    bool is_being_read;             /* of a pipeline, in the body of its loop */
    bool is_input, is_layout;       /* of a plain name */
} meaning;

typedef struct scan {
    kn_kernel *kernel;
    cache names;
    word earlier, now;
    int depth;
    const meaning *loading;          /* the pipeline whose loads these are */
    meaning *latest;                 /* what a macro declared or used last */
    bool may_have_sum, may_have_row; /* false only where no loop over them can be open */
    bool is_opaque;                  /* directives or nesting hide what the text means */
    kn_status status;
} scan;

static const char *described(int family) {
    switch (family) {
    case 't': return "a tile";
    case 'p': return "a product";
    case 'v': return "a vector of rows";
    case 'a': return "an accumulator";
    case 'q': return "a pipeline";
    default: return "a set of private slots";
    }
}

static __attribute__((format(printf, 2, 3))) void object_to(scan *s, const char *format, ...) {
    if (s->is_opaque || s->status != KN_OK) return;
    char fault[256], where[32] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault, sizeof fault, format, arguments);
    va_end(arguments);
    const bytes body = s->kernel->code; /* a KN_KERNEL's is all one line */
    if ((uintptr_t)s->now.at - (uintptr_t)body.data < body.size && strchr(body.data, '\n')) {
        int line = 1;
        for (const char *at = body.data; at < s->now.at; at++) line += *at == '\n';
        snprintf(where, sizeof where, "at line %d, ", line);
    }
    s->status = FAIL(KN_ERROR_COMPILE, "%s%.*s %s", where, (int)s->now.length, s->now.at, fault);
}

/* Tiles and their kin, slots and pipelines each have names apart from those of variables. */
static meaning *meaning_of(scan *s, word name, char family, bool declares) {
    char key[1 + LONGEST_CHECKED_NAME];
    const size_t length = (size_t)min_i64((int64_t)name.length, LONGEST_CHECKED_NAME);
    key[0] = (char)(strchr("tpva", family) ? 't' : family == TYPE || family == MACRO ? PLAIN : family);
    memcpy(key + 1, name.at, length);
    meaning *m = cache_find(&s->names, key, 1 + length);
    if (!declares) return m;
    if (!m && (!(m = malloc(sizeof *m)) || cache_add(&s->names, key, 1 + length, m) != KN_OK)) {
        free(m);
        s->status = FAIL_HOST_MEMORY();
        return NULL;
    }
    *m = (meaning){.family = family};
    return m;
}

static void advance(scan *s) { s->earlier = s->now, s->now = word_after(s->now); }

static bool is_kilns(word w) { return strncmp(w.at, "kn_", 3) == 0 || strncmp(w.at, "KN_", 3) == 0; }

static bool is_compilers(word w) {
    return *w.at == '_' && (w.at[1] == '_' || isupper((unsigned char)w.at[1]));
}

static bool may_be_type(scan *s, word w) {
    if (!word_is_name(w)) return false;
    const meaning *m = meaning_of(s, w, PLAIN, false);
    return word_is_among(w, types) || strncmp(w.at, "kn_", 3) == 0 || (m && m->family == TYPE);
}

/* A macro's name may stand for a type. One with parameters, loops or statements may declare anything. */
static void note_directive(scan *s) {
    const word directive = first_word(s->now.at + 1), name = word_after(directive);
    if (word_is(directive, "define")) {
        meaning_of(s, name,
                   may_be_type(s, word_after(name)) ||
                           word_is_among(word_after(name), " KN_GLOBAL KN_SHARED KN_SHARED_POINTER ")
                       ? TYPE
                       : MACRO,
                   true);
        s->is_opaque |= name.at[name.length] == '(' || memchr(s->now.at, ';', s->now.length) ||
                        memmem(s->now.at, s->now.length, "KN_FOR_", 7);
    } else {
        s->is_opaque |= !word_is_among(directive, " undef line pragma ");
    }
}

static void check_staging(scan *s, const meaning *tile, char role) {
    if (role == 'l' && tile->pipeline != s->loading)
        object_to(s, s->loading
                         ? "is not one of this pipeline's staged tiles, so it cannot be among its loads"
                         : "is staged, so it is loaded only in the list of its KN_FOR_STAGES");
    else if (role == 'w' && tile->pipeline) object_to(s, "is staged, so only its loads can write it");
    else if (role != 'l' && tile->pipeline && !tile->pipeline->is_being_read)
        object_to(s, "is staged, so it is read only in the body of its KN_FOR_STAGES");
}

static void use_thing(scan *s, const struct macro *macro, char role) {
    char family = (char)(strchr("lwfg", role) ? 't' : role);
    meaning *m = meaning_of(s, s->now, family, false);
    if (m && role == 'f' && m->family == 'p') family = 'p', s->kernel->keeps_rows_whole = true;
    const meaning *plain = meaning_of(s, s->now, PLAIN, false);
    s->is_opaque |= !m && plain && plain->family != PLAIN;
    if (!m || (m->family != family && !(family == 't' && m->family == 'a')))
        object_to(s, "is %s, but %s needs %s there",
                  m       ? described(m->family)
                  : plain ? "a variable"
                          : "not declared",
                  macro->name, described(family));
    else if (family == 't') check_staging(s, m, role);
    if (family == 'q' && s->latest) s->latest->pipeline = m;
    else s->latest = m;
}

static void scan_until(scan *s, const char *ends, bool lists_names);

static void use_array(scan *s, const struct macro *macro, bool writes) {
    const meaning *m = word_is_name(s->now) ? meaning_of(s, s->now, PLAIN, false) : NULL;
    const bool is_alone = strchr(",)", *word_after(s->now).at);
    if (word_is_among(s->now, " kn_row_major kn_strided ") || (m && m->is_layout && is_alone))
        object_to(s, "is a layout, but %s needs an array there", macro->name);
    if (writes && is_alone && m && m->is_input)
        object_to(s, "is a KN_IN, so %s cannot write it", macro->name);
}

static void scan_argument(scan *s, const struct macro *macro, char role) {
    if (word_is(s->now, "KN_TRANSPOSED") && !strchr("fg", role))
        object_to(s, "is only for a factor of KN_MULTIPLY_ADD");
    if (role == 'x' && !word_is_among(s->now, " q8_0 q4_0 q4_k q6_k "))
        object_to(s, "is not q8_0, q4_0, q4_k or q6_k");
    if (strchr("io", role)) {
        use_array(s, macro, role == 'o');
    } else if (role != '-' && word_is_name(s->now) && strchr(",)", *word_after(s->now).at)) {
        if (role == PLAIN) meaning_of(s, s->now, PLAIN, true);
        else if (role < 'a') s->latest = meaning_of(s, s->now, (char)(role - 'A' + 'a'), true);
        else if (role != 'x') use_thing(s, macro, role);
        advance(s);
    }
    scan_until(s, ",)", false);
}

/* From its opening bracket to its closing one. */
static void scan_macro(scan *s, const struct macro *macro) {
    const bool is_loop = strcmp(macro->name, "KN_FOR_STAGES") == 0;
    meaning *pipeline = s->latest = NULL;
    for (size_t i = 0; s->status == KN_OK && s->now.length && *s->now.at != ')'; i++) {
        advance(s);
        if (macro->roles[i]) {
            scan_argument(s, macro, macro->roles[i]);
        } else { /* the rest may be statements, with commas of their own */
            if (is_loop) s->loading = pipeline;
            scan_until(s, ")", false);
        }
        if (is_loop && i == 0) pipeline = s->latest;
    }
    if (!pipeline) return;
    s->loading = NULL, pipeline->is_being_read = true;
    if (*word_after(s->now).at != '{') return; /* where a lone statement ends is the compiler's business */
    advance(s), advance(s);
    scan_until(s, "}", false);
    pipeline->is_being_read = false;
}

static void check_known(scan *s) {
    const word w = s->now;
    if (word_is_among(s->earlier, " . -> goto ") || is_compilers(w) || is_kilns(w) ||
        meaning_of(s, w, PLAIN, false))
        return;
    if (*word_after(w).at == ':' && (!s->earlier.length || strchr(";{}):", *s->earlier.at)))
        return; /* a label */
    const word function = {w.at, w.length - (w.at[w.length - 1] == 'f' && !word_is(w, "erf"))};
#define SPELLED(name, ...) #name " "
    if (word_is_among(function, " " KN_MATHS_OF_ONE(SPELLED) KN_MATHS_OF_TWO(SPELLED) "fma "))
        object_to(s, "is the host's; every device has kn_%1$.*2$s_f32 and kn_%1$.*2$s_f64", function.at,
                  (int)function.length);
    else
        object_to(s, "is not declared. A body sees no header, macro or function of the host, only what "
                     "KN_CONSTANT, KN_REAL_CONSTANT and KN_HELPER define before it");
}

static const struct macro *macro_named(word w) {
    for (const struct macro *m = macros; m < macros + LENGTH(macros); m++)
        if (word_is(w, m->name)) return m;
    return NULL;
}

/* Whether the word is where a declarator has its name. */
static bool follows_type(scan *s) { return word_is_name(s->earlier) && !word_is_among(s->earlier, keywords); }

static void note_loop(scan *s) {
    if (word_is(s->now, "KN_SUM") && !s->may_have_sum) object_to(s, "is only for the body of KN_FOR_PRODUCT");
    if (word_is(s->now, "KN_ROW") && !s->may_have_row)
        object_to(s, "is only for KN_SET_ROWS, and the bodies of KN_FOR_ROWS and KN_FOR_PRODUCT");
    s->may_have_sum |= word_is(s->now, "KN_FOR_PRODUCT");
    s->may_have_row |= word_is_among(s->now, " KN_FOR_PRODUCT KN_FOR_ROWS KN_SET_ROWS KN_ROWS ");
}

/* Stops at one of `ends`. With `lists_names`, as in an enum, a name that is first or follows a comma is
 * declared. */
static void scan_until(scan *s, const char *ends, bool lists_names) {
    bool in_declaration = lists_names, awaits_name = lists_names, in_typedef = false, in_enum = false;
    const bool had_sum = s->may_have_sum, had_row = s->may_have_row;
    s->is_opaque |= ++s->depth > DEEPEST_NESTING;
    for (; s->depth <= DEEPEST_NESTING && s->status == KN_OK && s->now.length && !strchr(ends, *s->now.at);
         advance(s)) {
        const word w = s->now;
        const struct macro *macro = is_kilns(w) && *word_after(w).at == '(' ? macro_named(w) : NULL;
        if (macro) {
            note_loop(s), advance(s), scan_macro(s, macro);
        } else if (strchr("([{", *w.at)) {
            const bool was_opaque = s->is_opaque, is_attribute = is_compilers(s->earlier);
            const bool wraps_name =
                *w.at == '(' && awaits_name && (*word_after(w).at == '*' || word_is_among(s->earlier, types));
            s->is_opaque |= is_attribute;
            advance(s), scan_until(s, ")]}", wraps_name || (*w.at == '{' && in_enum));
            if (is_attribute) s->is_opaque = was_opaque;
            else awaits_name = *w.at == '{' && in_declaration;
            in_enum = false, in_declaration |= wraps_name;
        } else if (*w.at == '#') {
            note_directive(s);
        } else if (may_be_type(s, w)) {
            awaits_name = true, in_typedef |= word_is(w, "typedef"), in_enum |= word_is(w, "enum");
        } else if (!word_is_name(w) || word_is_among(w, keywords)) {
            s->is_opaque |=
                *w.at == '$' || (unsigned char)*w.at > 127; /* some compilers take these for letters */
            if (*w.at == ';') in_declaration = in_typedef = in_enum = false;
            if (*w.at == ';' && !word_is_among(word_after(w), " else while "))
                s->may_have_sum = had_sum, s->may_have_row = had_row;
            awaits_name = *w.at == '*' ? awaits_name : *w.at == ',' && in_declaration;
        } else if (!is_kilns(w) && !is_compilers(w) && (awaits_name || follows_type(s))) {
            const bool is_tag = word_is_among(s->earlier, " struct union enum ");
            const bool is_new = !meaning_of(s, w, PLAIN, false); /* else scopes decide what it means */
            meaning *m = meaning_of(s, w, in_typedef || is_tag ? TYPE : PLAIN, true);
            if (m) m->is_layout = is_new && word_is(s->earlier, "kn_layout");
            in_declaration = true, awaits_name = is_tag;
        } else {
            check_known(s);
        }
        in_declaration |= word_is_among(w, " struct union enum ");
    }
    s->depth--;
}

kn_status check_names(kn_kernel *k) {
    scan s = {.kernel = k};
    for (const kernel_parameter *p = k->signature.parameters;
         p < k->signature.parameters + k->signature.count; p++) {
        meaning *m = meaning_of(&s, first_word(p->name), PLAIN, true);
        if (m) m->is_input = p->is_array && !p->is_written;
    }
    const char *const texts[] = {k->helpers.chars, k->code.data};
    for (int i = 0; i < LENGTH(texts); i++) {
        s.earlier = (word){"", 0}, s.now = first_word(texts[i]);
        scan_until(&s, "", false);
    }
    for (void *m; (m = cache_evict(&s.names));) free(m);
    k->keeps_rows_whole |= mentions(k, "KN_ROWS");
    return s.status;
}
