// Uses each public name of the C++ API, and asserts the type that it gives.

#include <shelf.wzc.hpp>

#include "check.h"

namespace s = wzc::guest::shelf;
using wzc::result;
using wzc::tainted;
template <class T>
using owned = wzc::owned<s::library, T>;

// The value, which must be exactly a T.
template <class T, class Given>
T is(Given &&value) {
  static_assert(std::is_same_v<T, std::decay_t<Given>>);
  return std::forward<Given>(value);
}

template <class T, class Given>
T gives(Given outcome) {
  return is<result<T>>(std::move(outcome)).value();
}

static_assert(s::SHELF_ROOM == 3 && s::SHELF_NAME[0] == 'o' && s::HARD == 5);
static_assert(s::size_of<s::book> == 32 && s::size_of<wzc::array<s::year, 3>> == 6);
static_assert(std::is_same_v<s::long_t, int32_t> && std::is_same_v<s::ulong_t, uint32_t>);
static_assert(std::is_same_v<s::ptr<int>, wzc::ptr<s::library, int>>);
static_assert(std::is_same_v<s::reader, s::fn<int(s::ptr<s::book>, int)>>);
static_assert(std::is_same_v<s::fn<void()>, wzc::fn<s::library, void()>>);
static_assert(std::is_same_v<decltype(*s::ptr<int>()), wzc::ref<s::library, int>>);
static_assert(std::is_same_v<wzc::received<int>, tainted<int>>);
static_assert(std::is_convertible_v<int, wzc::in<int>>);
static_assert(std::is_base_of_v<wzc::basic_sandbox<s::library>, s::sandbox>);
static_assert(std::is_base_of_v<std::runtime_error, wzc::error>);
static_assert(std::is_move_assignable_v<s::sandbox> && std::is_move_assignable_v<owned<int>>);

static void taint() {
  tainted<int> n = 6, zero;
  auto is_even = [](int value) { return value % 2 == 0; };
  CHECK(is<int>(n.unchecked()) == 6 && is<int>(n.validate(is_even)) == 6);
  CHECK(is<int>(n.in_range(0, 6u)) == 6 && is<int>(n.one_of(1, 6)) == 6);
  CHECK(gives<int>(n.try_validate(is_even)) == 6 && gives<int>(n.try_in_range(6, 7)) == 6);
  CHECK(is<result<int>>(n.try_one_of(1)).status() == WZC_ERROR_INVALID_ARGUMENT);
  CHECK(is<tainted<int>>((n + 1) * 2 - n / 4 % 5 + n / zero).unchecked() == 13);
  CHECK(is<tainted<int>>(((n & 3) | (n ^ 7) << 3) + (-n >> 1) + ~n).unchecked() == 0);
  CHECK(is<tainted<bool>>(n == 6).unchecked());
  CHECK(((n != 7) & (n < 7) & (n <= 6) & (n > 5) & (n >= 6)).unchecked());
  n += 2, n -= 1, n *= 3, n &= 7, n |= 2;
  CHECK(tainted<long>(n).unchecked() == 7);
}

static void memory(s::sandbox &lib) {
  const int numbers[] = {1, 2};
  int copy[2];
  auto array = is<owned<int>>(lib.copy(numbers, 2));
  s::ptr<int> p = array, none = nullptr;
  s::ptr<const void> any = p;
  CHECK(is<size_t>(array.size()) == 2 && is<bool>(none.is_null()) && (any == p).unchecked());
  CHECK(is<tainted<int64_t>>(is<s::ptr<int>>(p + 2 - 1) - p).unchecked() == 1);
  CHECK(is<s::ptr<int>>(lib.pointer<int>(is<tainted<uint32_t>>(p.address())))[1].unchecked() == 2);
  CHECK(is<tainted<std::vector<int>>>(p.read_array(2)).unchecked()[1] == 2);
  CHECK(gives<tainted<std::vector<int>>>(p.try_read_array(1)).unchecked().size() == 1);
  p.write_array(numbers + 1, 1);
  gives<void>((p + 1).try_write_array(numbers, 1));
  p.unchecked_copy_to(copy, 1);
  gives<void>((p + 1).try_unchecked_copy_to(copy + 1, 1));
  CHECK(copy[0] == 2 && copy[1] == 1);
  CHECK(*is<char *>(is<s::ptr<char>>(p.cast<char>()).unchecked_view(1)) == 2);
  CHECK(*gives<char *>(p.cast<char>().try_unchecked_view(1)) == 2);

  auto guard = is<wzc::frozen>((*p).freeze());
  auto second_guard = gives<wzc::frozen>(p[1].try_freeze());
  gives<void>(p[0].try_write(5));
  CHECK(gives<tainted<int>>(p[0].try_read()).unchecked() == 5 && p[0].in_range(5, 5) == 5);
  CHECK((is<s::ptr<int>>(p[0].address()) == is<s::ptr<int>>(array.release())).unchecked());

  CHECK(is<tainted<std::string>>(lib.copy("ab").read_string(2)).unchecked() == "ab");
  auto text = gives<owned<uint8_t>>(lib.try_copy<uint8_t>("ab"));
  CHECK(gives<tainted<std::string>>(text.try_read_string(2)).unchecked() == "ab");
  CHECK(gives<owned<int>>(lib.try_copy(numbers, 2)).size() == 2);
  CHECK(gives<owned<int>>(lib.try_alloc<int>(3)).size() == 3);
}

static void calls(s::sandbox &lib) {
  auto state = is<s::ptr<s::shelf_state>>(lib.shelf_open());
  auto book = is<owned<s::book>>(lib.alloc<s::book>());
  auto title = is<owned<char>>(lib.copy(s::SHELF_NAME));
  book->title = title;
  book->printed = 1900;
  book->rating = 1;
  book->size->width = 1.5;
  auto add = [](s::ptr<s::book> given, tainted<int> page) { return given->printed + page; };
  auto reader = is<wzc::callback<s::reader>>(lib.callback<s::reader>(add));
  CHECK(is<tainted<int>>(lib.shelf_read(state, book, reader)).unchecked() == 2000);
  CHECK(is<tainted<s::cover>>(book->cover.read()).unchecked() == s::HARD);
  CHECK(book->lent.unchecked() && book->rating.unchecked() == -2);
  CHECK(book->marks[1].unchecked() == 1900 + 'o' && book->size->width.unchecked() == 3);
  CHECK((*book->title).unchecked() == 'o');

  auto stop = [&](auto, auto) { return lib.raise(), 0; };
  reader = gives<wzc::callback<s::reader>>(lib.try_callback<s::reader>(stop));
  auto failed = is<result<tainted<int>>>(lib.try_shelf_read(state, book, reader));
  CHECK(!failed && !is<bool>(failed.ok()) && is<wzc_status>(failed.status()) == WZC_TRAP_HOST);
  CHECK(*is<const char *>(failed.message()) != 0);
  lib.clear_trap();
  try {
    lib.shelf_collapse();
    CHECK(false);
  } catch (const wzc::error &error) {
    CHECK(is<wzc_status>(error.status()) == WZC_TRAP_UNREACHABLE);
  }
}

int main() {
  wzc_options options = WZC_OPTIONS_INIT;
  const s::sandbox::imports *imports = nullptr;
  s::sandbox plain, configured(&options, imports);
  auto lib = gives<s::sandbox>(s::sandbox::try_create(&options, imports));
  taint();
  memory(plain);
  calls(lib);
  lib.reset();
  gives<void>(configured.try_reset());
  OK(wzc_trap_status(is<wzc_instance *>(lib.instance())));
}
