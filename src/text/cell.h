/* A cell: one value as it is written in a file. The CSV and JSON readers split records into cells, and all later steps
 * work only on cells. */
#ifndef SERAC_TEXT_CELL_H
#define SERAC_TEXT_CELL_H

#include "base/buffer.h"
#include "text/json_tape.h"

#define LIMIT_TEXT_COLUMNS 100000

#define NOT_UTF8 "the text is not UTF-8: give its encoding with --encoding, as in --encoding windows-1252"

typedef enum cell_kind {
    CELL_VOID,    /* in a null struct or a bad row: not even a required column needs a value */
    CELL_MISSING, /* the record lacks the column, which takes its default */
    CELL_NULL,
    CELL_TEXT, /* of a CSV file or a folder's name, which may spell anything */
    /* The rest are JSON's. */
    CELL_STRING,
    CELL_NUMBER,
    CELL_BOOLEAN,
    CELL_ARRAY,
    CELL_OBJECT,
} cell_kind;

/* A byte that is no digit follows the text, and BUFFER_PADDING bytes may be read from there. */
typedef struct cell {
    const uint8_t *data;
    uint32_t size;
    uint32_t kind : 4;
    uint32_t node : 28; /* a JSON value's place on the tape */
} cell;

static inline slice cell_text(cell item)
{
    return slice_of(item.data, item.size);
}

static inline bool cell_has_value(cell item)
{
    return item.kind > CELL_NULL;
}

static inline cell cell_of_text(slice text)
{
    return (cell){text.data, (uint32_t)text.size, CELL_TEXT};
}

static inline cell cell_of_node(const json_tape *tape, const tape_node *node)
{
    static const uint8_t kinds[] = {CELL_NULL,   CELL_BOOLEAN, CELL_NUMBER, CELL_NUMBER,
                                    CELL_STRING, CELL_ARRAY,   CELL_OBJECT};
    return (cell){node->text.data, node->kind == TAPE_NULL ? 0 : (uint32_t)node->text.size, kinds[node->kind],
                  (uint32_t)(node - tape->nodes.items)};
}

/* Room for `size` bytes of a cell's text, with zeros after it; NULL when memory ran out. */
static inline uint8_t *cell_room(arena *arena, size_t size)
{
    return arena_zeroed(arena, size + BUFFER_PADDING, 1);
}

/* Without the blanks around it. */
static inline slice text_trim(slice text)
{
    while (text.size > 0 && (text.data[0] == ' ' || text.data[0] == '\t'))
        text = slice_of(text.data + 1, text.size - 1);
    while (text.size > 0 && (text.data[text.size - 1] == ' ' || text.data[text.size - 1] == '\t'))
        text.size--;
    return text;
}

#endif
