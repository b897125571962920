/* 100,000 words checked against a made-up dictionary, and 20 corrected. */
#include "bench.h"
#include <hunspell.hxx>
#include <time.h>

/* hunspell cuts its search for suggestions short by the clock. */
#ifdef __wasm__
extern "C" clock_t clock() { return 0; }
#else
extern "C" clock_t clock() noexcept { return 0; }
#endif

static const char affixes[] = "SET UTF-8\nTRY esianrtolcdugmphbyfvkwz\n"
                              "PFX U Y 1\nPFX U 0 un .\n"
                              "SFX S Y 2\nSFX S y ies [^aeiou]y\nSFX S 0 s [^y]\n"
                              "SFX D Y 2\nSFX D 0 d e\nSFX D 0 ed [^e]\n"
                              "SFX G Y 2\nSFX G e ing e\nSFX G 0 ing [^e]\n";
static Hunspell *checker;
static std::vector<std::string> text;

SETUP {
    make_words();
    std::string dictionary = std::to_string(WORD_COUNT) + "\n";
    for (auto &word : words) dictionary += std::string(word) + "/" + "SDGU"[next_random() % 4] + "S\n";
    checker = new Hunspell(affixes, dictionary.c_str());
    const char *suffixes[] = {"", "", "s", "ed"};
    for (int i = 0; i < 100000; i++) {
        std::string word = random_word();
        word += suffixes[next_random() % 4];
        if (i % 4 == 0) word[1] = 'a' + next_random() % 26;
        text.push_back(word);
    }
}

RUN {
    uint32_t sum = 0;
    for (auto &word : text) sum = sum * 31 + checker->spell(word);
    for (int i = 0; i < 20; i++) {
        for (auto &suggestion : checker->suggest(text[i * 4])) {
            for (char letter : suggestion) sum = sum * 31 + letter;
        }
    }
    return sum;
}
