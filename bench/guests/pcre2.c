/* Every match of six regular expressions in 512 KB of text, by the backtracking interpreter. */
#include "bench.h"
#include <pcre2.h>

enum { SIZE = 512 << 10 };
static PCRE2_SPTR text;
static const char *const patterns[] = {
    "\\b(\\w+) \\1\\b",
    "(?i)(ta|ne|so|hi|ru)[a-m]+(e|o)\\b",
    "(?m)^\\w+ (?:\\w+ ){3,6}\\w+$",
    "(?<=\\s)[^aeiou\\s]\\w{2,}?e(?=\\s)",
    "(\\w)a\\w*\\1",
    "\\p{Ll}{9,}",
};

static uint32_t find_all(uint32_t sum, const char *pattern) {
    int error;
    PCRE2_SIZE error_at;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, 0, &error, &error_at, NULL);
    CHECK(code);
    pcre2_match_data *match = pcre2_match_data_create_from_pattern(code, NULL);
    PCRE2_SIZE *span = pcre2_get_ovector_pointer(match);
    for (size_t at = 0; (error = pcre2_match(code, text, SIZE, at, 0, match, NULL)) > 0;) {
        sum = sum * 31 + span[0];
        at = span[1];
    }
    CHECK(error == PCRE2_ERROR_NOMATCH);
    pcre2_match_data_free(match);
    pcre2_code_free(code);
    return sum;
}

SETUP { text = (PCRE2_SPTR)make_text(SIZE); }

RUN {
    uint32_t sum = 0;
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++) sum = find_all(sum, patterns[i]);
    return sum;
}
