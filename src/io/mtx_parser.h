/* A Matrix Market file while its entries are read. The text is cut into pieces, which threads share. */
#ifndef KILN_IO_MTX_PARSER_H
#define KILN_IO_MTX_PARSER_H

#include "io/mtx_text.h"

typedef struct piece {
    const char *start;
    int64_t entries, lines; /* at first its own; then all that come before it */
    int64_t above, below;   /* how many of its entries are on each side of the diagonal */
    int64_t first_image;    /* where their mirror images go */
    bool has_failed;
} piece;

typedef struct parser parser;
typedef kn_status piece_step(const parser *p, piece *own);

struct parser {
    const mtx_header *header;
    mtx_entries *out;
    const char *end;
    int threads;
    int64_t piece_count;
    piece *pieces; /* with one more, which starts at the end */
    piece_step *step;
};

/* mtx_parse.c */
/* Gives the failure that comes first in the file. */
kn_status for_each_piece(parser *p, piece_step *step);
int64_t line_of_entry(const parser *p, int64_t entry);

/* mtx_symmetry.c */
kn_status add_mirror_images(parser *p);

#endif
