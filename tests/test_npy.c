/* Loading and saving .npy files. */
#include "files.h"

#include <fcntl.h>

static kn_array *load_made(int version, const char *header, const void *data, size_t size) {
    const size_t length = strlen(header), start = version == 1 ? 10 : 12;
    unsigned char *contents = scratch(start + length + size + 1);
    const unsigned char prefix[] = {
        0x93,         'N', 'U', 'M', 'P', 'Y', (unsigned char)version, 0, length & 0xff, length >> 8 & 0xff,
        length >> 16, 0};
    memcpy(contents, prefix, start);
    memcpy(stpcpy((char *)contents + start, header), data, size);
    write_file(scratch_path("made.npy"), contents, start + length + size);
    describe_case("%.100s", header);
    return kn_load_npy(s, NULL, scratch_path("made.npy"));
}

static kn_array *load_typed(const char *descr, const char *shape, const void *data, size_t size) {
    return load_made(1, scratch_text("{'descr': %s, 'fortran_order': False, 'shape': %s, }\n", descr, shape),
                     data, size);
}

static kn_array *saved_and_loaded(kn_array *x) {
    assert_ok(kn_save_npy(scratch_path("x.npy"), x));
    return kn_load_npy(s, NULL, scratch_path("x.npy"));
}

static void check_real_file(const char *path, char *facts) {
    check_manifest_facts(kn_load_npy(s, NULL, path), facts);
}

TEST(real_files_match_the_manifest) { for_manifest_rows(".npy", check_real_file); }

TEST(every_type_and_shape_comes_back) {
    for (kn_dtype dtype = KN_BOOL; dtype <= KN_COMPLEX128; dtype++) {
        kn_array *x = random_array(dtype, KN_INTS(3, 5), 0, dtype == KN_BOOL ? 1 : 100);
        assert_same(saved_and_loaded(x), dtype == KN_BFLOAT16 ? kn_astype(s, x, KN_FLOAT32) : x);
    }
    kn_array *shapes[] = {counting(KN_INT32, 0, NULL), counting(KN_INT32, KN_INTS(2, 0)),
                          counting(KN_INT8, KN_INTS(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2)),
                          kn_matrix_transpose(s, counting(KN_INT32, KN_INTS(2, 3))),
                          kn_arange_i64(s, NULL, KN_INT32, 0, 2200000, 1)};
    for (int i = 0; i < COUNT_OF(shapes); i++)
        assert_values(kn_all(s, kn_equal(s, saved_and_loaded(shapes[i]), shapes[i]), NULL), 1);
    assert_shape(saved_and_loaded(shapes[1]), 2, 0);
    assert_values(saved_and_loaded(kn_float(s, 2.5)), 2.5);
}

TEST(the_header_is_written_as_numpy_writes_it) {
    const char *path = scratch_path("x.npy");
    assert_ok(kn_save_npy(path, VECTOR(KN_UINT8, 'a', 'b')));
    const char *expected =
        scratch_text("%-117s\nab", "{'descr': '|u1', 'fortran_order': False, 'shape': (2,), }");
    assert_memory_equal(contents_of(path), "\x93NUMPY\1\0\x76\0", 10);
    assert_string_equal(contents_of(path) + 10, expected);
}

TEST(headers_are_spelled_in_many_ways) {
    const char *const headers[] = {
        "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }          \n",
        "{\"shape\":(2,),\"descr\":\"<i2\",\"fortran_order\":True}",
        "{u'descr': u'<i2', u'fortran_order': False, u'shape': (2L,)}\r\n",
        " {\n\t'fortran_order' : False , 'shape' : ( 2 , ) , 'descr' : '<int16' }\n",
    };
    for (int i = 0; i < COUNT_OF(headers); i++)
        for (int version = 1; version <= 3; version++)
            assert_values(load_made(version, headers[i], "\1\0\2\1", 4), 1, 258);
    assert_values(load_made(2, scratch_text("%-70000s", headers[0]), "\1\0\2\1", 4), 1, 258);
}

TEST(fortran_order_and_big_endian_data_are_converted) {
    kn_array *x =
        load_made(1, "{'descr': '|u1', 'fortran_order': True, 'shape': (2, 1, 3)}", "\0\1\2\3\4\5", 6);
    assert_shape(x, 2, 1, 3);
    assert_values(x, 0, 2, 4, 1, 3, 5);
    assert_values(load_typed("'>i2'", "(1,)", "\1\2", 2), 258);
    assert_values(load_typed("'>f2'", "()", "\x3e\0", 2), 1.5);
    assert_values(load_typed("'>f8'", "()", "\xc0\4\0\0\0\0\0\0", 8), -2.5);
    assert_memory_equal(bytes_of(load_typed("'>c8'", "()", "\x3f\x80\0\0\x40\0\0\0", 8)), ((float[]){1, 2}),
                        8);
    assert_memory_equal(bytes_of(load_typed("'>c16'", "()", "\x3f\xf0\0\0\0\0\0\0\x40\0\0\0\0\0\0\0", 16)),
                        ((double[]){1, 2}), 16);
}

TEST(bools_become_0_or_1) {
    assert_memory_equal(bytes_of(load_typed("'|b1'", "(3,)", "\0\2\xff", 3)), "\0\1\1", 3);
}

TEST(foreign_types_are_refused_by_name) {
    const char *const types[][2] = {{"'|O'", "object"},
                                    {"'|S3'", "string"},
                                    {"'<U8'", "string"},
                                    {"'<M8[ns]'", "datetime"},
                                    {"'<f16'", "long double"},
                                    {"'|V2'", "void"},
                                    {"[('a', '<f4')]", "structured"},
                                    {"''", "unknown"}};
    for (int i = 0; i < COUNT_OF(types); i++)
        assert_fails(load_typed(types[i][0], "(1,)", "", 0), KN_ERROR_TYPE, types[i][1]);
}

TEST(malformed_files_are_refused) {
    const char *const shapes[][2] = {{"(-1,)", "an extent"},
                                     {"(2 3)", "expected ','"},
                                     {"3", "a tuple"},
                                     {"(99999999999999999999,)", "shape"},
                                     {"(4294967296, 4294967296)", "shape"},
                                     {"(1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1)", "16 dimensions"}};
    for (int i = 0; i < COUNT_OF(shapes); i++)
        assert_fails(load_typed("'<f4'", shapes[i][0], "", 0), KN_ERROR_FORMAT, shapes[i][1]);
    assert_fails(load_made(1, "{'descr': '<f4', 'shape': ()}", "", 0), KN_ERROR_FORMAT, "no 'fortran_order'");
    assert_fails(load_made(1, "{'descr': '<f4", "", 0), KN_ERROR_FORMAT, "a string");
    assert_fails(load_made(1, "{'strides': ()}", "", 0), KN_ERROR_FORMAT, "unknown key 'strides'");
    assert_fails(load_made(1, "{'\33[2J\xff': ()}", "", 0), KN_ERROR_FORMAT, "unknown key '.[2J.'");
    assert_fails(load_made(4, "{}", "", 0), KN_ERROR_FORMAT, "version 4.0");
    const char *path = scratch_path("text.npy");
    assert_fails(kn_load_npy(s, NULL, path), KN_ERROR_IO, "text.npy: No such file");
    write_file(path, "1.0,2.0,3.0\n", 12);
    assert_fails(kn_load_npy(s, NULL, path), KN_ERROR_FORMAT, "not a .npy file");
    assert_fails(kn_load_npy(s, NULL, scratch_path("")), KN_ERROR_IO, "directory");
    assert_fails(kn_load_npy(s, NULL, NULL), KN_ERROR_VALUE, "path");
}

TEST(a_file_cut_short_is_refused_before_allocating) {
    const char *path = scratch_path("x.npy");
    assert_ok(kn_save_npy(path, VECTOR(KN_FLOAT32, 1, 2, 3)));
    const kn_stats before = stats_now();
    for (off_t size = facts_of(path).st_size - 1; size >= 0; size--) {
        assert_int_equal(truncate(path, size), 0);
        assert_fails(kn_load_npy(s, NULL, path), KN_ERROR_FORMAT, size ? "cut short" : "empty");
    }
    assert_fails(load_typed("'<f8'", "(1000000000000,)", "1234", 4), KN_ERROR_FORMAT,
                 "takes 8000000000000 bytes, but only 4 follow");
    assert_int_equal(RISE(before, allocated_bytes), 0);
}

TEST(a_loaded_file_can_be_saved_over) {
    const char *path = scratch_path("x.npy");
    kn_array *x = saved_and_loaded(VECTOR(KN_FLOAT32, 1, 2, 3));
    assert_ok(kn_save_npy(path, kn_flip(s, x, 0, NULL)));
    assert_values(kn_load_npy(s, NULL, path), 3, 2, 1);
    assert_values(x, 1, 2, 3);
}

TEST(a_failed_save_leaves_the_old_file_and_nothing_else) {
    const char *path = scratch_path("x.npy");
    kn_array *x = saved_and_loaded(VECTOR(KN_INT32, 1, 2)), *large = counting(KN_INT32, KN_INTS(100000));
    const rlim_t usual = limit_file_size(10000);
    const kn_status status = kn_save_npy(path, large);
    limit_file_size(usual);
    assert_status(status, KN_ERROR_IO, "x.npy: File too large");
    assert_status(kn_save_npy(path, kn_take(s, x, x, 0)), KN_ERROR_INDEX, "out of range");
    assert_status(kn_save_npy(path, kn_reshape(s, x, KN_INTS(3))), KN_ERROR_VALUE, "reshape:");
    assert_status(kn_save_npy(scratch_path("absent/x.npy"), x), KN_ERROR_IO, "No such file");
    assert_values(kn_load_npy(s, NULL, path), 1, 2);
    assert_int_equal(scratch_file_count(), 1);
}

TEST(saving_keeps_permissions_and_links) {
    const char *path = scratch_path("x.npy"), *link = scratch_path("link.npy"),
               *loop = scratch_path("loop.npy");
    assert_int_equal(symlink("x.npy", link) | symlink("loop.npy", loop), 0);
    const mode_t usual = umask(027);
    assert_ok(kn_save_npy(link, kn_int(s, 1)));
    umask(usual);
    assert_int_equal(facts_of(path).st_mode & 0777, 0640);
    assert_int_equal(chmod(path, 0606), 0);
    assert_ok(kn_save_npy(link, kn_int(s, 2)));
    assert_int_equal(facts_of(path).st_mode & 0777, 0606);
    assert_true(S_ISLNK(facts_of(link).st_mode));
    assert_values(kn_load_npy(s, NULL, path), 2);
    assert_status(kn_save_npy(loop, kn_int(s, 3)), KN_ERROR_IO, "symbolic links");
    assert_int_equal(chmod(path, 0444), 0);
    if (geteuid() != 0) assert_status(kn_save_npy(path, kn_int(s, 3)), KN_ERROR_IO, "Permission denied");
}

TEST(a_pipe_is_written_to_and_read_from) {
    const char *path = scratch_path("pipe");
    assert_int_equal(mkfifo(path, 0600), 0);
    const int both_ends = open(path, O_RDWR); /* so that neither side waits for the other */
    assert_ok(kn_save_npy(path, VECTOR(KN_INT16, 4, 5)));
    assert_values(kn_load_npy(s, NULL, path), 4, 5);
    close(both_ends);
    assert_true(S_ISFIFO(facts_of(path).st_mode));
}
