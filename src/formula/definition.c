/* Functions that the text defines, with lambda or def. A body is passed over, and is read at each call. */
#include "formula/function.h"
#include "formula/parser.h"

typedef struct definition {
    callable callable;
    parser *parser;
    frame *outer;
    value_list parameters;
    lexer body;
    int length; /* of the body */
    bool is_lambda;
} definition;

/* These are keywords only where no variable of that name could stand. */
static bool sees_keyword(const lexer *t, const char *word) {
    if (t->kind != TOKEN_NAME || !span_is(t->text, word)) return false;
    lexer ahead = *t;
    lexer_advance(&ahead);
    return ahead.kind == TOKEN_NAME;
}

bool sees_def(const lexer *t) { return sees_keyword(t, "def"); }
bool sees_return(const lexer *t) { return t->kind == TOKEN_NAME && span_is(t->text, "return"); }

bool sees_lambda(parser *p) {
    if (p->tokens.kind != TOKEN_NAME || !span_is(p->tokens.text, "lambda")) return false;
    lexer ahead = p->tokens;
    lexer_advance(&ahead);
    return ahead.kind == TOKEN_NAME || (lexer_sees(&ahead, ":") && !parser_variable(p, p->tokens.text));
}

static void bind_parameters(parser *p, const definition *d, int count, const value *arguments) {
    const value_list *names = &d->parameters;
    if (count != names->count)
        formula_fail(p->f, p->f->at, KN_ERROR_VALUE, "the function takes %d arguments, not %d", names->count,
                     count);
    for (int i = 0; i < count && p->f->status == KN_OK; i++) {
        const span name = arguments[i].name.length ? arguments[i].name : names->items[i].name;
        if (!value_named(names, name) || value_named(&p->frame->variables, name))
            formula_fail(p->f, name.chars, KN_ERROR_VALUE,
                         "there is no parameter '%.*s' left to give a value", SPAN_TEXT(name));
        else parser_set_variable(p, name, arguments[i]);
    }
}

static bool holds_function(value v) {
    for (int i = 0; i < v.count; i++)
        if (holds_function(v.items[i])) return true;
    return v.kind == VALUE_FUNCTION;
}

/* The same value, with handles that belong to the formula's present scope. */
static value moved(formula *f, value v) {
    if (v.kind == VALUE_ARRAY) return formula_result(f, kn_copy(f->scope, v.array));
    value *items = v.count ? formula_memory(f, (size_t)v.count, sizeof *items) : NULL;
    for (int i = 0; items && i < v.count; i++) items[i] = moved(f, v.items[i]);
    if (items) v.items = items;
    return f->status == KN_OK ? v : (value){0};
}

static value call_definition(formula *f, value self, int count, const value *arguments) {
    const definition *d = (const definition *)self.callable;
    parser *p = d->parser;
    const parser caller = *p;
    const function *called = f->called;
    const char *at = f->at;
    kn_scope *callers_scope = f->scope;
    frame *own = formula_handle_items(f, (size_t)d->length) ? formula_memory(f, 1, sizeof *own) : NULL;
    if (!own) return (value){0};
    own->outer = d->outer;
    p->frame = own, p->tokens = d->body;
    kn_scope *scope = f->scope = kn_scope_new();
    f->called = NULL;
    bind_parameters(p, d, count, arguments);
    value result = f->status != KN_OK ? (value){0} : d->is_lambda ? parse_expression(p) : parse_statements(p);
    if (d->is_lambda && p->tokens.text.chars != d->body.text.chars + d->length)
        parser_expected(p, "an operator or the end of the lambda");
    f->scope = callers_scope, f->called = called, f->at = at;
    result = f->status == KN_OK ? moved(f, result) : (value){0};
    kn_scope_free(scope);
    /* Only a function that is returned can still look at the variables. */
    if (holds_function(result)) own->next_kept = f->kept, f->kept = own;
    else frame_close(own);
    p->frame = caller.frame, p->tokens = caller.tokens;
    return result;
}

/* Up to the symbol that ends the parameters, and past it. */
static definition *begin_definition(parser *p, const char *closing) {
    definition *d = formula_memory(p->f, 1, sizeof *d);
    if (!d) return NULL;
    *d = (definition){{call_definition}, p, p->frame, .is_lambda = *closing == ':'};
    while (p->f->status == KN_OK && !lexer_take(&p->tokens, closing)) {
        const span name = p->tokens.text;
        if (p->tokens.kind != TOKEN_NAME || value_named(&d->parameters, name))
            parser_expected(p, "a new parameter's name");
        lexer_advance(&p->tokens);
        value_list_add(p->f, &d->parameters, (value){.name = name});
        if (!lexer_take(&p->tokens, ",") && !lexer_sees(&p->tokens, closing))
            parser_expected(p, d->is_lambda ? "',' or ':'" : "',' or ')'");
    }
    return p->f->status == KN_OK ? d : NULL;
}

static value end_definition(parser *p, definition *d) {
    d->length = (int)(p->tokens.text.chars - d->body.text.chars);
    return (value){.kind = VALUE_FUNCTION, .depth = 1, .callable = &d->callable};
}

value parse_lambda(parser *p) {
    parser_pass(p);
    definition *d = begin_definition(p, ":");
    if (!d) return (value){0};
    d->body = p->tokens;
    lexer *t = &p->tokens;
    for (bool is_in_parameters = false; !ends_statement(t); lexer_advance(t)) {
        if (t->open_brackets != d->body.open_brackets) continue;
        if (lexer_sees(t, ")") || lexer_sees(t, "]") || (lexer_sees(t, ",") && !is_in_parameters)) break;
        is_in_parameters = sees_keyword(t, "lambda") || (is_in_parameters && !lexer_sees(t, ":"));
    }
    return end_definition(p, d);
}

/* Nothing branches, so a body ends with its one return, and indentation can be ignored. */
value parse_def(parser *p) {
    const char *at = parser_pass(p);
    const span name = p->tokens.text;
    parser_pass(p);
    if (!lexer_take(&p->tokens, "(")) return parser_expected(p, "'('");
    definition *d = begin_definition(p, ")");
    if (!d || !lexer_take(&p->tokens, ":")) return parser_expected(p, "':'");
    d->body = p->tokens;
    lexer *t = &p->tokens;
    for (int open = 1; open || !ends_statement(t); lexer_advance(t)) {
        if (t->kind == TOKEN_END)
            return formula_fail(p->f, at, KN_ERROR_VALUE, "the function '%.*s' has no return",
                                SPAN_TEXT(name));
        if (open) open += sees_def(t) - sees_return(t);
    }
    const value defined = placed_in_text(end_definition(p, d), at);
    parser_set_variable(p, name, defined);
    return defined;
}
