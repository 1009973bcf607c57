/* A service that prices its clients' payoffs on shared scenarios, and outlives any of them.
 *
 *     pricing_service [deadline in seconds] < requests
 *
 * A request is a line of C that returns a payoff from `price`, the stock's price in a year:
 *
 *     return price > 100 ? price - 100 : 0;
 *     KN_ASSERT(price < 150); return price;
 */
#include <kiln/kernel.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SCENARIOS = 1 << 20, BLOCK = 1024 };
static const double spot = 100, rate = 0.05, volatility = 0.2;

typedef struct service {
    kn_device *device;
    pthread_mutex_t lock;
    pthread_cond_t loaded;
    kn_array *prices;
    uint64_t generation; /* that the prices belong to */
} service;

/* Runs at the start, and then on Kiln's thread after each restart. */
static void load_scenarios(kn_device *device, const char *cause, void *context) {
    service *self = context;
    if (cause) fprintf(stderr, "loading the scenarios again, as the worker failed: %s\n", cause);
    const uint64_t generation = kn_device_generation(device);
    kn_scope *s = kn_scope_new();
    kn_array *drift = kn_float(s, log(spot) + rate - volatility * volatility / 2);
    kn_array *prices =
        kn_exp(s, kn_random(s, device, KN_FLOAT32, KN_INTS(SCENARIOS),
                            KN_DISTRIBUTION(KN_NORMAL, drift, kn_float(s, volatility)), kn_key_from_seed(1)));
    (void)kn_eval(KN_ARRAYS(prices)); /* a request would meet its failure */
    pthread_mutex_lock(&self->lock);
    kn_set(&self->prices, prices);
    self->generation = generation;
    pthread_cond_broadcast(&self->loaded);
    pthread_mutex_unlock(&self->lock);
    kn_scope_free(s);
}

static kn_array *current_prices(service *self, kn_scope *s) {
    const uint64_t generation = kn_device_generation(self->device);
    const bool is_served = kn_device_worker_pid(self->device) != 0;
    pthread_mutex_lock(&self->lock);
    while (is_served && self->generation < generation) pthread_cond_wait(&self->loaded, &self->lock);
    kn_array *prices = kn_copy(s, self->prices);
    pthread_mutex_unlock(&self->lock);
    return prices;
}

static kn_status value_of(service *self, const char *request, double *value) {
    char helper[2048];
    snprintf(helper, sizeof helper, "KN_HELPER(float, payoff, (float price), %s)", request);
    kn_kernel *kernel = NULL;
    kn_status status =
        kn_kernel_new("pay", "KN_IN(float, prices), KN_OUT(float, paid), KN_VALUE(int, block)",
                      "KN_FOR_THREADS(i, block)"
                      "    paid[KN_BLOCK_X * block + i] = payoff(prices[KN_BLOCK_X * block + i]);",
                      KN_KERNEL_OPTIONS(.helpers = helper), &kernel);
    kn_scope *s = kn_scope_new();
    kn_array *paid = kn_zeros(s, self->device, KN_FLOAT32, KN_INTS(SCENARIOS));
    if (status == KN_OK)
        status = kn_kernel_launch(kernel, KN_LAUNCH(.grid = {SCENARIOS / BLOCK}),
                                  KN_ARRAYS(current_prices(self, s), paid, kn_int(s, BLOCK)));
    if (status == KN_OK)
        status = kn_item_f64(kn_multiply(s, kn_mean(s, paid, NULL), kn_float(s, exp(-rate))), value);
    kn_scope_free(s);
    kn_kernel_free(kernel);
    return status;
}

int main(int argc, char **argv) {
    static service self = {.lock = PTHREAD_MUTEX_INITIALIZER, .loaded = PTHREAD_COND_INITIALIZER};
    const kn_isolation_options *options = KN_ISOLATION(.deadline = argc > 1 ? strtod(argv[1], NULL) : 5,
                                                       .on_restart = load_scenarios, .context = &self);
    if (kn_device_open_isolated(NULL, options, &self.device) != KN_OK) {
        fprintf(stderr, "pricing_service: %s\n", kn_last_error());
        return EXIT_FAILURE;
    }
    load_scenarios(self.device, NULL, &self);
    for (char request[1024]; fgets(request, sizeof request, stdin); fflush(stdout)) {
        double value = 0;
        const kn_status status = value_of(&self, request, &value);
        if (status == KN_OK) printf("%.4f\n", value);
        else
            printf("%s: %.*s\n", kn_status_name(status), (int)strcspn(kn_last_error(), "\n"),
                   kn_last_error());
    }
    return EXIT_SUCCESS;
}
