/* Continues a text with GPT-2, taking the likeliest token each time.
 *
 *     gpt2 folder prompt [tokens [last_logits.npy]]
 */
#include "gpt2.h"

static kn_array *predict(kn_scope *s, const void *weights, kn_array *tokens, const cache *past) {
    const gpt2 *model = weights;
    kn_array *x = gpt2_states(s, model->count, model->weights, tokens, past),
             *embeddings = model->weights[EMBEDDINGS];
    return KN_FORMULA(s, "embeddings @ x[0, -1]", embeddings, x);
}

int main(int argc, char **argv) {
    const int64_t count = argc > 3 ? count_from(argv[3]) : 50;
    if (argc < 3 || argc > 5 || count < 1) fail("usage: gpt2 folder prompt [tokens [last_logits.npy]]");
    static gpt2 model;
    load_gpt2(argv[1], &model);
    tokenizer words = load_merges(argv[1]);
    const int64_t *shape = kn_array_shape(model.weights[POSITIONS]); /* the context, and the width */
    generate(&(language_model){&model, predict, (model.count - FIRST_LAYER) / PER_LAYER,
                               shape[1] / HEAD_WIDTH, HEAD_WIDTH, &words, shape[0], -1, words.count - 1},
             argv[2], count, argc > 4 ? argv[4] : NULL);
    free_tokenizer(&words);
    for (int i = 0; i < model.count; i++) kn_release(model.weights[i]);
    return EXIT_SUCCESS;
}
