// Runs unchanged against either kind of guest.

#include <unistd.h>

#include <cmath>
#include <expect.hpp>
#include <whole.wzc.hpp>

namespace w = wzc::guest::whole;

static_assert(w::WHOLE_RATIO == 1 / 4.0 + 1e-1f && w::WHOLE_SMALL == 0.1f);
static_assert(w::WHOLE_ENDLESS == -INFINITY && w::WHOLE_PAIRS == 64);

static const char message[] = "text -1 -2 1099511627776 0.5|123|12345678";

static void numbers(w::sandbox &lib) {
  const std::size_t wide = (std::size_t{1} << 32) + 5;
  const auto all_ones = static_cast<w::ulong_t>(-1);
  CHECK(lib.echo_size(SIZE_MAX).unchecked() == all_ones);
  CHECK(lib.echo_size(-1).unchecked() == all_ones);
  CHECK_EQUAL(lib.echo_int(0x80000000u).unchecked(), INT32_MIN);
  CHECK_THROWS(lib.echo_int(wide), "does not fit");
  CHECK_STATUS(lib.try_echo_int(std::size_t{3000000000}).status(), WZC_ERROR_OUT_OF_RANGE);
  CHECK_EQUAL(lib.try_echo_size(wide).ok(), sizeof(w::ulong_t) == 8);

  auto span = lib.alloc<w::span>();
  CHECK_EQUAL(span->length.try_write(wide).ok(), sizeof(w::ulong_t) == 8);
  CHECK_THROWS(span->count = 65536, "does not fit");
  CHECK_THROWS(span->count += wide, "does not fit");
  CHECK_THROWS(span->small = 16, "does not fit");
  span->byte = wide + 256;
  span->count = 65535;
  span->count += 2;
  span->count |= 0x8000;
  span->count &= ~0x8000u;
  span->small = -8;
  CHECK(span->byte.unchecked() == 5 && span->count.unchecked() == 1 && span->small.unchecked() == -8);

  auto too_wide = lib.callback<w::old_style>([&] { return wide; });
  CHECK_THROWS(lib.call_old_style(too_wide), "does not fit");
  lib.clear_trap();
}

static void variables(w::sandbox &lib) {
  CHECK_EQUAL(lib.log_level().unchecked(), 3);
  lib.log_level() = 2;
  lib.log_level() += 5;
  CHECK_EQUAL(lib.current_level().unchecked(), 7);
  CHECK(lib.greeting().read_string(5).unchecked() == "hello");
  CHECK(lib.origin()->part.unchecked() == 2.5 && lib.whole_pi().unchecked() == 3.25);
  CHECK_EQUAL(lib.per_thread().unchecked(), -4);
  CHECK(lib.is_failed(w::WHOLE_FAILED).unchecked());
  CHECK(lib.is_transient(w::WHOLE_TRANSIENT).unchecked());
}

static void code_in_headers(w::sandbox &lib) {
  CHECK(lib.triple(5).unchecked() == 15 && lib.no_definition(5).unchecked() == 6);
  CHECK_EQUAL(lib.pair_of(8)->whole.unchecked(), 8);
  CHECK_EQUAL(lib.WHOLE_CLAMP(9, 4).unchecked(), 4);
  lib.log_level() = 1;
  lib.WHOLE_BUMP(2);
  CHECK(lib.log_level().unchecked() == 3 && lib.WHOLE_ORIGIN()->whole.unchecked() == 1);
}

static void structs(w::sandbox &lib) {
  auto doubled = lib.pair_double(lib.origin());
  CHECK(doubled->whole.unchecked() == 2 && lib.origin()->whole.unchecked() == 1);
  lib.pair_double(doubled, doubled);
  CHECK(doubled->part.unchecked() == 10);
  CHECK(lib.shifted_negate(5).unchecked() == -5 && lib.tail_count(6).unchecked() == 6);
  CHECK_EQUAL(lib.either_number(lib.origin()->whole.address()).unchecked(), 1);

  auto combine = lib.callback<w::combiner>([](auto result, auto small, auto large) {
    result->whole = small->whole + large->words[4];
    result->part = small->part;
  });
  CHECK(lib.combine_with(combine).unchecked() == 51.25);
}

static void pointers(w::sandbox &lib) {
  auto codec = lib.codec_find();
  CHECK_EQUAL(lib.call(codec->scale, 21).unchecked(), 42);
  CHECK(lib.call(codec->mix.read(), -1, 0.5f, 1LL << 40).unchecked() == (1LL << 40) - 0.5);
  auto result = lib.alloc<w::pair>();
  auto large = lib.alloc<w::large>();
  large->words[4] = 9;
  lib.call(codec->combine, result, lib.origin(), *large);
  CHECK(result->whole.unchecked() == 10 && result->part.unchecked() == 5);
  lib.call(codec->log, nullptr, lib.copy("id"), lib.pack(4, 2.0));
  CHECK_EQUAL(lib.log_level().unchecked(), 8);
  lib.call(lib.whole_free(), lib.alloc<char>().release());
  CHECK_EQUAL(lib.released().unchecked(), 1);

  auto own = lib.callback<w::fn<int(int)>>([](auto n) { return n + 1; });
  CHECK_EQUAL(lib.call(own, 1).unchecked(), 2);
  CHECK_EQUAL(lib.call_old_style(lib.callback<w::old_style>([] { return 4; })).unchecked(), 4);
  CHECK(wzc_is_trap(lib.try_call(w::release(), nullptr).status()));
  lib.clear_trap();
  if constexpr (sizeof(w::long_t) == 4) {
    auto wrong = codec->scale.read().cast<w::release>();
    CHECK_STATUS(lib.try_call(wrong, nullptr).status(), WZC_TRAP_CALL_TYPE_MISMATCH);
    lib.clear_trap();
  }
}

static void variable_arguments(w::sandbox &lib) {
  auto text = lib.copy("abc");
  CHECK(lib.total(lib.copy("")).unchecked() == 0);
  CHECK(lib.total(lib.copy("idLls"), char{1}, 2.f, 3LL, w::long_t{-4}, text).unchecked() == 13);
  CHECK(lib.total(lib.copy("iiiiiiidddddddddi"), 1, 1, 1, 1, 1, 1, 1, 1., 1., 1., 1., 1., 1., 1., 1.,
                  1., lib.origin()->whole)
            .unchecked() == 153);
  CHECK(lib.total(lib.copy("s"), lib.pack(text)).unchecked() == 3);
  CHECK(lib.total(lib.copy("s"), text.cast<const char>()).unchecked() == 3);
  CHECK(lib.total_of_list(lib.copy("di"), lib.pack(0.5, 2)).unchecked() == 4.5);

  int calls = 0;
  auto check = [&](auto format, auto list) {
    CHECK(lib.format(format, list, 100).unchecked() == message);
    CHECK(lib.format(format, list, 4).unchecked() == "text");
    auto each = lib.arguments(list);
    CHECK(each.template next<w::ptr<char>>().read_string(4).unchecked() == "text");
    CHECK_EQUAL(each.template next<short>().unchecked(), -1);
    CHECK_EQUAL(each.template next<w::long_t>().unchecked(), -2);
    CHECK_EQUAL(each.template next<long long>().unchecked(), 1LL << 40);
    CHECK(each.template next<float>().unchecked() == 0.5);
    for (int n = 1; n <= 3; n++) CHECK_EQUAL(each.template next<int>().unchecked(), n);
    for (int n = 1; n <= 8; n++) CHECK(each.template next<double>().unchecked() == n);
    calls++;
  };
  auto direct = lib.callback<w::logger>([&](auto, auto format, auto list) { check(format, list); });
  lib.log_to(direct, lib.callback<w::list_logger>(check));
  CHECK_EQUAL(calls, 2);
}

static void throwing_leaks_no_stack(w::sandbox &lib) {
  auto cancel = lib.callback<w::logger>([](auto...) { throw std::logic_error("cancelled"); });
  for (int i = 0; i < 3000; i++) {
    CHECK_THROWS(lib.log_to(cancel, nullptr), "cancelled");
    lib.clear_trap();
  }
}

static void files(w::sandbox &lib) {
  std::string input(5000, 'a'), output;
  auto from = lib.file_from([&](char *buffer, std::size_t size) {
    size = input.copy(buffer, size);
    input.erase(0, size);
    return size;
  });
  auto to = lib.file_to([&](std::string_view bytes) { output += bytes; });
  CHECK_EQUAL(lib.copy_upper(from, to).unchecked(), 5000);
  to.flush();
  CHECK(output == std::string(5000, 'A'));

  std::FILE *real = std::tmpfile();
  CHECK_EQUAL(write(fileno(real), "xyz", 3), 3);
  {
    auto over = lib.file_over(fileno(real), "rb");
    CHECK_EQUAL(lib.copy_upper(over, to).unchecked(), 2);
    CHECK_EQUAL(lib.close_it(to).unchecked(), 0);
  }
  CHECK(output.substr(5000) == "YZ" && std::fclose(real) == 0);
  CHECK_THROWS(lib.file_over(0, "x"), "a mode is");
}

int main() {
  w::sandbox lib;
  for (auto part : {numbers, variables, code_in_headers, structs, pointers, variable_arguments,
                    throwing_leaks_no_stack, files}) {
    part(lib);
  }
}
