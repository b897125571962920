/* 4 MB of XML with namespaces, parsed four times in pieces of 64 KB. */
#include "bench.h"
#include <expat.h>
#include <stdio.h>

enum { PIECE = 64 << 10 };
static char *document;
static size_t size;
static uint32_t sum;

#define APPEND(...) (size += sprintf(document + size, __VA_ARGS__))

static void append_element(int depth) {
    const char *tag = words[next_random() % 64];
    APPEND("<%s", tag);
    for (int i = next_random() % 3; i > 0; i--) APPEND(" p:a%d=\"%s\"", i, random_word());
    APPEND(">");
    for (int i = next_random() % 7; i > 0; i--) {
        if (depth < 5 && next_random() % 3 == 0) {
            append_element(depth + 1);
        } else {
            const char *word = random_word();
            APPEND(next_random() % 30 ? "%s " : "%s &amp; ", word);
        }
    }
    APPEND("</%s>\n", tag);
}

static void on_start(UNUSED void *user, const char *tag, const char **attributes) {
    sum = sum * 31 + tag[0];
    for (; *attributes; attributes += 2) sum += attributes[1][0];
}

static void on_end(UNUSED void *user, const char *tag) { sum ^= tag[1]; }

static void on_text(UNUSED void *user, UNUSED const char *text, int length) { sum += length; }

SETUP {
    make_words();
    document = malloc(5 << 20);
    APPEND("<r xmlns:p=\"urn:p\">");
    while (size < 4 << 20) append_element(0);
    APPEND("</r>");
}

RUN {
    sum = 0;
    for (int i = 0; i < 4; i++) {
        XML_Parser parser = XML_ParserCreateNS(NULL, '|');
        XML_SetHashSalt(parser, 7);
        XML_SetElementHandler(parser, on_start, on_end);
        XML_SetCharacterDataHandler(parser, on_text);
        for (size_t at = 0; at < size; at += PIECE) {
            int last = size - at <= PIECE;
            CHECK(XML_Parse(parser, document + at, last ? size - at : PIECE, last) == XML_STATUS_OK);
        }
        XML_ParserFree(parser);
    }
    return sum;
}
