/* A user's text reaches source, command lines, traces and paths only as what it is meant to be. */
#include "files.h"
#include "trace/file.h"
#include "user/kernel.h"

/* A shell would create the file `run`, printf would crash, and a C or JSON string would end. */
#define AWKWARD "a b;touch run;$(touch run)`touch run`'\"\\%s%n*\n-x"

static const char *scratch_folder_with(const char *name) {
    assert_int_equal(chdir(scratch_path("")) | mkdir(name, 0700), 0);
    return scratch_path(name);
}

TEST(settings_are_paths_and_formula_names_stay_out_of_source) {
    static const char script[] = "#!/bin/sh\nprintf '<%s>' \"$@\" >>arguments\ntee -a source | cc \"$@\"\n";
    const char *folder = scratch_folder_with(AWKWARD), *compiler = scratch_text("%s/cc -v", folder);
    write_file(compiler, script, strlen(script));
    assert_int_equal(chmod(compiler, 0700), 0);
    setenv("KILN_COMPILE", "always", 1), setenv("KILN_CC", compiler, 1), setenv("TMPDIR", folder, 1);
    setenv("KILN_CACHE_DIR", scratch_text("%s/cache", folder), 1);
    assert_ok(kn_trace_start(scratch_text("%s/trace", folder)));
    kn_array *x = counting(KN_FLOAT32, KN_INTS(1000));
    const char *text = "marked_too = marked * 12345 + 1 # marked\nsum(marked_too * marked_too > 1)";
    kn_array *count = kn_formula_listed(s, text, 1, "marked", &x, NULL);
    assert_values(count, 999);
    assert_ok(kn_trace_stop());

    assert_non_null(strstr(contents_of("arguments"), scratch_text("<-o><%s/kiln-", folder)));
    assert_non_null(strstr(contents_of("source"), "float"));
    assert_true(!strstr(contents_of("source"), "marked") && !strstr(contents_of("source"), "12345"));
    assert_null(strstr(contents_of(AWKWARD "/trace"), "marked"));
    assert_true(facts_of(AWKWARD "/cache/kiln-cache-size").st_size > 0);
    assert_int_equal(scratch_file_count(), 3);
}

TEST(names_are_identifiers) {
    static const char *const names[] = {AWKWARD, "k(){}void j", "k\"", "k\\",      "k\n",
                                        "k/*",   "k?\?/",       "1k",  "\xc3\xa9", ""};
    kn_kernel *k = NULL;
    kn_array *x = kn_int(s, 1);
    for (int i = 0; i < COUNT_OF(names); i++) {
        describe_case("%s", names[i]);
        assert_status(kn_kernel_new(names[i], "", "", NULL, &k), KN_ERROR_VALUE, "not an identifier");
        assert_status(kn_kernel_new("k", scratch_text("KN_IN(int, %sz z)", names[i]), "", NULL, &k),
                      KN_ERROR_VALUE, "the signature has");
        assert_int_not_equal(kn_kernel_new("k", scratch_text("KN_IN(%s, z)", names[i]), "", NULL, &k), KN_OK);
        assert_fails(kn_formula(s, "1", 1, &names[i], &x, NULL), KN_ERROR_VALUE, "not a plain identifier");
    }
}

TEST(names_have_a_longest_length) {
    const char *digits = scratch_text("%0240d", 0);
    kn_kernel *k = NULL;
    assert_status(kn_kernel_new(scratch_text("k%s", digits), "", "", NULL, &k), KN_ERROR_VALUE,
                  "at most 240");
    assert_status(kn_kernel_new("k", scratch_text("KN_IN(int, x%.63s)", digits), "", NULL, &k),
                  KN_ERROR_VALUE, "at most 63");
    assert_ok(kn_kernel_new(scratch_text("k%.239s", digits), scratch_text("KN_IN(int, x%.62s)", digits), "",
                            NULL, &k));
    kn_kernel_free(k);
}

KN_KERNEL(nothing, (KN_INOUT(float, x)), (void)x;)

TEST(a_kernels_file_name_is_cut_before_it_could_leave_its_quotes) {
    kn_kernel_definition copy = kn_definition_nothing;
    copy.file = "/home/my file.c\"\n#error", copy.line = 7;
    kn_kernel *k = NULL;
    assert_ok(kernel_of_definition(&copy, &k));
    assert_string_equal(k->origin, "7 \"my file.c\"");
    kn_kernel_free(k);
}

TEST(a_trace_stays_json) {
    trace_file *file = NULL;
    assert_ok(trace_file_open(scratch_path("trace"), &file));
    trace_file_name_track(file, 1, "a\"\\\n\xff%s");
    trace_file_add(file, 1, &(trace_event){"b\"\\\n\xff%s", "kernel", "cpu", "blocks", 0, 0, 0});
    assert_ok(trace_file_close(file));
    assert_non_null(strstr(contents_of(scratch_path("trace")), "{\"name\":\"a????%s\"}"));
    assert_non_null(strstr(contents_of(scratch_path("trace")), "{\"name\":\"b????%s\","));
}

TEST(files_have_the_names_given_and_members_are_not_files) {
    scratch_folder_with("folder");
    kn_array *x = VECTOR(KN_INT64, 1, 2);
    assert_ok(kn_save_npy(AWKWARD, x));
    assert_same(kn_load_npy(s, NULL, AWKWARD), x);
    assert_ok(
        kn_sparse_save_mtx(AWKWARD ".gz", kn_sparse_from_dense(s, kn_reshape(s, x, KN_INTS(1, 2))), NULL));
    assert_same(kn_sparse_values(s, kn_sparse_load(s, NULL, AWKWARD ".gz")), x);
    if (kn_npz_available() != KN_OK) skip_because("%s", kn_last_error());
    kn_npz *archive = NULL;
    assert_ok(kn_save_npz("folder/a.npz", KN_LIST(const char *, "../" AWKWARD), &x, NULL));
    assert_ok(kn_npz_open("folder/a.npz", &archive));
    assert_same(kn_npz_load(s, NULL, archive, "../" AWKWARD), x);
    kn_npz_close(archive);
    assert_int_equal(scratch_file_count(), 3);
}

TEST(a_comment_cannot_become_data) {
    const char *path = scratch_path("a.mtx");
    kn_sparse *matrix = kn_sparse_from_dense(s, kn_zeros(s, NULL, KN_FLOAT64, KN_INTS(1, 1)));
    assert_ok(kn_sparse_save_mtx(path, matrix, KN_SAVE_MTX(.comment = "%s\r1 1 1\r\n2\n")));
    assert_string_equal(strchr(contents_of(path), '\n'), "\n%%s\n%1 1 1\n%2\n1 1 0\n");
}
