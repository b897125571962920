/* Stands in for hunspell's filemgr.hxx, so that the "path" of a dictionary is its content. */
#define FILEMGR_HXX_
#include <cstring>
#include <fstream>
#include <sstream>
#include <string>

class FileMgr {
  public:
    FileMgr(const char *text, const char * = nullptr) : rest(text) {}

    bool getline(std::string &line) {
        const char *end = std::strchr(rest, '\n');
        if (!end) return false;
        line.assign(rest, end);
        rest = end + 1;
        lines++;
        return true;
    }

    int getlinenum() { return lines; }

  private:
    const char *rest;
    int lines = 0;
};

/* Debian's libc++ for Wasm has no ifstream. csutil.cxx names it in one function, now unused. */
namespace std {
struct no_ifstream {
    void open(const char *, ios_base::openmode) {}
};
}
#define ifstream no_ifstream
