/* Trains GPT-2 further on a text, with AdamW. Built as gpt2_train_mpi, each rank takes a share of every
 * batch.
 *
 *     gpt2_train folder text.txt [steps [trained.safetensors]]
 */
#include "gpt2.h"

#ifdef WITH_MPI
#include <kiln/mpi.h>
#endif

enum { BATCH = 4, TOKENS = 64 };

typedef struct batch {
    int weight_count;
    kn_array *rows; /* each has one more token than the model sees */
} batch;

/* These rows' share of the whole batch's mean loss. */
static kn_status loss_of(kn_scope *s, kn_array *const *weights, kn_key key, kn_array **loss, void *context) {
    (void)key;
    const batch *b = context;
    kn_array *rows = b->rows, *embeddings = weights[EMBEDDINGS], *total = kn_int(s, (int64_t)BATCH * TOKENS);
    kn_array *x = gpt2_states(s, b->weight_count, weights, KN_FORMULA(s, "rows[:, :-1]", rows), NULL);
    *loss = KN_FORMULA(s,
                       "logits = reshape(x, (-1, x.shape[2])) @ embeddings.T\n"
                       "cross_entropy(logits, reshape(rows[:, 1:], (-1,)), reduction='sum') / total",
                       x, embeddings, rows, total);
    return KN_OK;
}

/* Replaces a weight and its two moments. Only matrices decay. */
static void adamw(kn_scope *s, int64_t step, kn_array *g, kn_array **weight, kn_array **moments) {
    kn_array *w = *weight, *t = kn_int(s, step), *decay = kn_float(s, kn_array_ndim(w) > 1 ? 0.01 : 0);
    kn_array *m = moments[0] ? moments[0] : kn_float(s, 0), *v = moments[1] ? moments[1] : kn_float(s, 0);
    m = KN_FORMULA(s, "0.9 * m + 0.1 * g", m, g), v = KN_FORMULA(s, "0.999 * v + 0.001 * g * g", v, g);
    kn_set(weight,
           KN_FORMULA(s, "w - 1e-4 * (m / (1 - 0.9 ** t) / (sqrt(v / (1 - 0.999 ** t)) + 1e-8) + decay * w)",
                      w, m, v, t, decay));
    kn_set(&moments[0], m), kn_set(&moments[1], v);
}

static kn_array *summed_over(kn_scope *s, kn_communicator *ranks, kn_array *x) {
    return ranks ? kn_all_reduce(s, ranks, x, KN_COLLECTIVE_SUM, NULL) : x;
}

/* Batches go through the text in order, and round again. */
static void train(gpt2 *model, kn_array *text, int64_t steps, kn_communicator *ranks) {
    static kn_array *gradients[MOST_WEIGHTS], *moments[MOST_WEIGHTS][2];
    for (int64_t step = 1; step <= steps; step++) {
        kn_scope *s = kn_scope_new();
        kn_array *b = kn_int(s, BATCH), *t = kn_int(s, TOKENS), *done = kn_int(s, step - 1);
        kn_array *rows = KN_FORMULA(
            s, "text[((done * b + arange(b)[:, None]) * t + arange(t + 1)) % size(text)]", text, done, b, t);
        batch own = {model->count, ranks ? kn_share_rows(s, ranks, rows) : rows};
        kn_array *loss = kn_value_and_grad(s, loss_of, model->count, model->weights, gradients,
                                           KN_CALLING(.context = &own));
        loss = kn_retain(summed_over(s, ranks, checked(loss)));
        check(kn_eval(model->count, gradients));
        for (int i = 0; i < model->count; i++)
            adamw(s, step, summed_over(s, ranks, gradients[i]), &model->weights[i], moments[i]);
        kn_scope_free(s);
        double value = 0;
        check(kn_item_f64(loss, &value));
        kn_release(loss);
        if (!ranks || !kn_communicator_rank(ranks))
            printf("step %lld: loss %.6f\n", (long long)step, value), fflush(stdout);
    }
    for (int i = 0; i < model->count; i++) kn_release(moments[i][0]), kn_release(moments[i][1]);
}

static kn_array *load_text(const char *folder, const char *path) {
    FILE *file = fopen(path, "r");
    char *text = NULL;
    size_t room = 0;
    if (!file || getdelim(&text, &room, 0, file) < 1 || !*text || !feof(file))
        fail(formatted("cannot read a text from %s", path));
    fclose(file);
    tokenizer words = load_merges(folder);
    int64_t *ids = resized_or_exit(NULL, room * sizeof *ids);
    const int64_t count = encode(&words, text, ids);
    kn_array *tokens = kn_from_host(NULL, NULL, KN_INT64, KN_INTS(count), ids);
    free(ids), free(text), free_tokenizer(&words);
    return checked(tokens);
}

static void save(const gpt2 *model, const char *path) {
    static char room[MOST_WEIGHTS][48];
    static const char *names[MOST_WEIGHTS];
    for (int i = 0; i < model->count; i++)
        snprintf(room[i], sizeof room[i], "%.40s", name_of_weight(i)), names[i] = room[i];
    check(kn_save_safetensors(path, model->count, names, model->weights, NULL));
}

int main(int argc, char **argv) {
    const int64_t steps = argc > 3 ? count_from(argv[3]) : 10;
    if (argc < 3 || argc > 5 || steps < 1)
        fail("usage: gpt2_train folder text.txt [steps [trained.safetensors]]");
    kn_communicator *ranks = NULL;
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
    check(kn_communicator_from_mpi(MPI_COMM_WORLD, NULL, &ranks));
#endif
    static gpt2 model;
    load_gpt2(argv[1], &model);
    kn_array *text = load_text(argv[1], argv[2]);
    train(&model, text, steps, ranks);
    if (argc > 4 && (!ranks || !kn_communicator_rank(ranks))) save(&model, argv[4]);
    for (int i = 0; i < model.count; i++) kn_release(model.weights[i]);
    kn_release(text);
#ifdef WITH_MPI
    kn_communicator_free(ranks);
    MPI_Finalize();
#endif
    return EXIT_SUCCESS;
}
