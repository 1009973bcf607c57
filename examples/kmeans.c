/* k-means on the rows of a .npy file, or on generated points, on the default device.
 *
 *     kmeans [points.npy [clusters]]
 */
#include <kiln/kiln.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_CLUSTERS = 10, MOST_ITERATIONS = 100 };

/* 20,000 points in 16 dimensions, in ten blobs of unequal size. */
static kn_array *generated_points(kn_scope *s) {
    return KN_FORMULA(s, "i = arange(20000)[:, None]; j = arange(1, 17);"
                         "blob = floor(10 * (i / 20000) ** 1.5);"
                         "2 * sin((blob + 1) * j * j) + sin(i * j * (j + 0.5))");
}

/* Improves the centres until the inertia stops falling. `centres` and `sizes` are slots, which outlast the
 * scope of one iteration. */
static kn_status cluster(kn_array *points, kn_array **centres, kn_array **sizes) {
    kn_scope *s = kn_scope_new();
    kn_status status = KN_OK;
    double inertia = INFINITY;
    for (int iteration = 1; iteration <= MOST_ITERATIONS; iteration++) {
        /* The differences, points by centres by dimensions, are never stored. */
        kn_array *old = *centres;
        kn_array *distances = KN_FORMULA(s, "sum(square(points[:, None, :] - old), axis=2)", points, old);
        kn_array *labels = kn_argmin(s, distances, KN_REDUCE(KN_AXES(1)));
        kn_array *nearest = kn_min(s, distances, KN_REDUCE(KN_AXES(1)));

        kn_array *ids = kn_arange_i64(s, NULL, KN_INT64, 0, kn_array_shape(old)[0], 1);
        kn_array *members = KN_FORMULA(s, "labels[:, None, None] == ids[:, None]", labels, ids);
        kn_array *counts = kn_sum(s, members, KN_REDUCE(KN_AXES(0)));
        kn_array *means = KN_FORMULA(s, "sum(where(members, points[:, None, :], 0), axis=0) / counts",
                                     members, points, counts);
        kn_set(centres,
               kn_astype(s, kn_where(s, counts, means, old), KN_FLOAT32)); /* an empty cluster stays */
        kn_set(sizes, kn_reshape(s, counts, KN_INTS(-1)));

        /* An error in any call above surfaces here. */
        const double previous = inertia;
        kn_array *total = kn_sum(s, nearest, KN_REDUCE(.dtype = KN_FLOAT64));
        status = kn_eval(KN_ARRAYS(labels, total, *centres));
        if (status == KN_OK) status = kn_item_f64(total, &inertia);
        if (status != KN_OK) break;
        printf("iteration %d: inertia %.7g\n", iteration, inertia);
        if (!(inertia < previous)) break;
        kn_scope_clear(s);
    }
    kn_scope_free(s);
    return status;
}

static int fail(const char *message) {
    fprintf(stderr, "kmeans: %s\n", message);
    return EXIT_FAILURE;
}

static int run(kn_scope *s, const char *path, int64_t k) {
    kn_array *points = kn_astype(s, path ? kn_load_npy(s, NULL, path) : generated_points(s), KN_FLOAT32);
    if (kn_eval(KN_ARRAYS(points)) != KN_OK) return fail(kn_last_error());
    if (kn_array_ndim(points) != 2)
        return fail("the array must have two dimensions, with a point in each row");
    const int64_t count = kn_array_shape(points)[0];
    if (k < 1 || k > count) return fail("the number of clusters must be from 1 to the number of points");
    printf("%lld points in %lld clusters, on %s\n", (long long)count, (long long)k, kn_device_name(NULL));

    /* Evenly spaced points are the first centres. */
    kn_array *centres = kn_index(NULL, points, KN_INDEX(KN_SLICE(0, count / k * k, count / k))),
             *sizes = NULL;
    kn_status status = cluster(points, &centres, &sizes);
    if (status == KN_OK) {
        printf("sizes: ");
        status = kn_print(stdout, sizes, NULL);
    }
    kn_release(centres);
    kn_release(sizes);
    return status == KN_OK ? EXIT_SUCCESS : fail(kn_last_error());
}

int main(int argc, char **argv) {
    if (argc > 3) return fail("usage: kmeans [points.npy [clusters]]");
    kn_scope *s = kn_scope_new();
    const int result =
        run(s, argc > 1 ? argv[1] : NULL, argc > 2 ? strtoll(argv[2], NULL, 10) : DEFAULT_CLUSTERS);
    kn_scope_free(s);
    return result;
}
