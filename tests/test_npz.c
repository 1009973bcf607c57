/* Loading and saving .npz files. */
#include "files.h"

#define NAMES(...) KN_LIST(const char *, __VA_ARGS__)
#define ARRAYS(...) KN_ITEMS(kn_array *, __VA_ARGS__)

static const char *archive_path(void) {
    if (kn_npz_available() != KN_OK) skip_because("%s", kn_last_error());
    return scratch_path("x.npz");
}

static kn_array *member_of(const char *path, const char *name) {
    kn_npz *archive = NULL;
    assert_ok(kn_npz_open(path, &archive));
    kn_array *x = kn_npz_load(s, NULL, archive, name);
    kn_npz_close(archive);
    return x;
}

/* Overwrites bytes at an offset from where the marker first stands. */
static void patch(const char *path, const char *marker, size_t offset, const char *bytes) {
    const size_t size = (size_t)facts_of(path).st_size;
    char *contents = contents_of(path), *found = memmem(contents, size, marker, strlen(marker));
    if (!found) fail_because("the file has no %s", marker);
    for (size_t i = 0; bytes[i]; i++) found[offset + i] = bytes[i];
    write_file(path, contents, size);
}

/* Facts read like "a: dtype=<i8 shape=(4) sum=10; format: dtype=|S3 shape=() value=csr". */
static void check_real_file(const char *path, char *all_facts) {
    kn_npz *archive = NULL;
    assert_ok(kn_npz_open(path, &archive));
    int count = 0;
    for (char *facts; (facts = strsep(&all_facts, ";")); count++) {
        const char *name = strsep(&facts, ":");
        assert_string_equal(kn_npz_name(archive, count), name + strspn(name, " "));
        kn_array *x = kn_npz_load(s, NULL, archive, kn_npz_name(archive, count));
        if (strstr(facts, "dtype=|S")) assert_fails(x, KN_ERROR_TYPE, "member 'format': the string dtype");
        else check_manifest_facts(x, facts);
    }
    assert_int_equal(kn_npz_count(archive), count);
    kn_npz_close(archive);
}

TEST(real_files_match_the_manifest) {
    archive_path();
    for_manifest_rows(".npz", check_real_file);
}

TEST(members_come_back_stored_or_deflated) {
    const char *path = archive_path();
    kn_array *a = counting(KN_UINT8, KN_INTS(300, 256)), *empty = counting(KN_FLOAT32, KN_INTS(0, 2));
    for (int compressed = 0; compressed < 2; compressed++) {
        assert_ok(kn_save_npz(path, NAMES("a", "größe", "in/a.npy"), ARRAYS(a, kn_float(s, 2.5), empty),
                              KN_SAVE_NPZ(.compressed = compressed)));
        assert_int_equal(facts_of(path).st_size < kn_array_size(a) / 10, compressed);
        kn_npz *archive = NULL;
        assert_ok(kn_npz_open(path, &archive));
        assert_int_equal(kn_npz_count(archive), 3);
        assert_string_equal(kn_npz_name(archive, 1), "größe");
        assert_null(kn_npz_name(archive, 3));
        assert_null(kn_npz_name(archive, -1));
        kn_npz_close(archive);
        assert_same(member_of(path, "a"), a);
        assert_values(member_of(path, "größe"), 2.5);
        assert_same(member_of(path, "in/a.npy"), empty);
        assert_fails(member_of(path, "b"), KN_ERROR_VALUE, "member 'b': there is no such member");
    }
}

TEST(an_archive_may_be_empty) {
    kn_npz *archive = NULL;
    assert_ok(kn_save_npz(archive_path(), 0, NULL, NULL, NULL));
    assert_ok(kn_npz_open(archive_path(), &archive));
    assert_int_equal(kn_npz_count(archive), 0);
    kn_npz_close(archive);
}

TEST(a_bad_member_fails_alone) {
    const char *path = archive_path();
    assert_ok(kn_save_npz(path, NAMES("text", "corrupt", "good"),
                          ARRAYS(VECTOR(KN_INT16, 1), VECTOR(KN_UINT8, 'x', 'y', 'z'), VECTOR(KN_INT8, 7)),
                          NULL));
    patch(path, "i2'", 0, "S");
    patch(path, "\nxyz", 1, "X");
    assert_fails(member_of(path, "text"), KN_ERROR_TYPE, "string dtype");
    assert_fails(member_of(path, "corrupt"), KN_ERROR_FORMAT, "CRC");
    assert_values(member_of(path, "good"), 7);
}

TEST(a_false_size_is_refused_before_allocating) {
    const char *path = archive_path();
    assert_ok(kn_save_npz(path, NAMES("a"), ARRAYS(VECTOR(KN_UINT8, 1)), NULL));
    patch(path, "(1,), }", 0, "(999999999,)}");
    patch(path, "PK\1\2", 24, "\xff\xff\xff\x7f"); /* the size in the directory */
    const kn_stats before = stats_now();
    assert_fails(member_of(path, "a"), KN_ERROR_FORMAT, "");
    assert_int_equal(RISE(before, allocated_bytes), 0);
}

TEST(other_files_do_not_open) {
    const char *path = archive_path();
    kn_npz *archive = NULL;
    assert_status(kn_npz_open(path, &archive), KN_ERROR_IO, "x.npz: No such file");
    assert_ok(kn_save_npy(path, kn_int(s, 1)));
    assert_status(kn_npz_open(path, &archive), KN_ERROR_FORMAT, "Not a zip archive");
    assert_ok(kn_save_npz(path, NAMES("a"), ARRAYS(kn_int(s, 1)), NULL));
    assert_fails(kn_load_npy(s, NULL, path), KN_ERROR_FORMAT, "it is a .npz");
    assert_int_equal(truncate(path, facts_of(path).st_size - 4), 0);
    assert_status(kn_npz_open(path, &archive), KN_ERROR_FORMAT, "x.npz");
    assert_null(archive);
    assert_fails(kn_npz_load(s, NULL, NULL, "a"), KN_ERROR_VALUE, "NULL");
}

TEST(a_failed_save_leaves_the_old_file_and_nothing_else) {
    const char *path = archive_path();
    kn_array *x = VECTOR(KN_INT32, 1, 2), *large = counting(KN_INT32, KN_INTS(100000));
    assert_ok(kn_save_npz(path, NAMES("x"), ARRAYS(x), NULL));
    const rlim_t usual = limit_file_size(10000);
    const kn_status status = kn_save_npz(path, NAMES("x"), ARRAYS(large), NULL);
    limit_file_size(usual);
    assert_status(status, KN_ERROR_IO, "File too large");
    assert_status(kn_save_npz(path, NAMES("a", "b"), ARRAYS(x, kn_take(s, x, x, 0)), NULL), KN_ERROR_INDEX,
                  "out of range");
    assert_status(kn_save_npz(path, NAMES("a", "a"), ARRAYS(x, x), NULL), KN_ERROR_VALUE,
                  "'a' is given twice");
    assert_status(kn_save_npz(path, NAMES("\xff"), ARRAYS(x), NULL), KN_ERROR_VALUE, "UTF-8");
    assert_status(kn_save_npz(path, NAMES(NULL), ARRAYS(x), NULL), KN_ERROR_VALUE, "NULL");
    assert_values(member_of(path, "x"), 1, 2);
    assert_int_equal(scratch_file_count(), 1);
}

TEST(an_open_archive_can_be_saved_over_through_a_link) {
    const char *path = archive_path(), *link = scratch_path("link.npz");
    assert_ok(kn_save_npz(path, NAMES("x"), ARRAYS(kn_int(s, 1)), NULL));
    assert_int_equal(symlink(path, link) | chmod(path, 0640), 0);
    kn_npz *archive = NULL;
    assert_ok(kn_npz_open(link, &archive));
    assert_ok(kn_save_npz(link, NAMES("x"), ARRAYS(kn_int(s, 2)), NULL));
    assert_values(kn_npz_load(s, NULL, archive, "x"), 1);
    kn_npz_close(archive);
    assert_values(member_of(path, "x"), 2);
    assert_int_equal(facts_of(path).st_mode & 0777, 0640);
}
