/* prints: ~inner ~middle caught 7, ~again rethrown as base, out of range, ~outer */
#include <cstdio>
#include <stdexcept>
#include <vector>

namespace {

struct Noisy {
  const char *name;
  ~Noisy() { std::printf("~%s%s", name, name[0] == 'o' ? "\n" : " "); }
};

struct Failure : std::runtime_error {
  int code;
  explicit Failure(int code) : std::runtime_error("as base"), code(code) {}
};

__attribute__((noinline)) void inner(int code) {
  Noisy noisy{"inner"};
  throw Failure(code);
}

__attribute__((noinline)) void middle(int code) {
  Noisy noisy{"middle"};
  try {
    inner(code);
  } catch (int) {
    std::printf("the wrong handler ");
  }
}

}  // namespace

int main(int count, char **) {
  Noisy noisy{"outer"};
  try {
    try {
      middle(6 + count);
    } catch (const Failure &failure) {
      Noisy again{"again"};
      std::printf("caught %d, ", failure.code);
      throw;
    }
  } catch (const std::exception &error) {
    std::printf("rethrown %s, ", error.what());
  }
  try {
    return std::vector<int>(1).at(count);
  } catch (const std::out_of_range &) {
    std::printf("out of range, ");
  }
}
