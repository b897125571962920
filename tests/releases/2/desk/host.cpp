// Uses each name that the C++ API has for those declarations.

#include <desk.wzc.hpp>
#include <wzc/symbols.h>

#include "../check.h"

namespace d = wzc::guest::desk;

static void plain(d::sandbox &box) {
  box.desk_drawers() = 5;
  CHECK(box.DESK_TWICE(box.desk_next(box.call(box.desk_scaler(), 2))).unchecked() == 22);
  CHECK(box.try_call(box.desk_scaler(), 1).ok());
  CHECK(box.try_desk_next(1LL << 32).status() == WZC_ERROR_OUT_OF_RANGE);
  auto extent = box.alloc<d::extent>();
  extent->width = 9;
  CHECK(box.desk_turn(extent)->depth.unchecked() == 9);
}

static void variable_arguments(d::sandbox &box) {
  CHECK(box.desk_sum(2, 0.5, 2).unchecked() == 2.5 && box.try_pack(1).ok());
  CHECK(box.desk_sum(2, box.pack(0.5, 3)).unchecked() == 3.5);
  std::string text;
  auto logger = box.callback<d::logger>([&](auto format, auto list) {
    text = box.format(format, list, 16).unchecked();
    auto each = box.arguments(list);
    CHECK(each.template next<int>().unchecked() == 2 && box.try_format(format, list, 16).ok());
    CHECK(each.template try_next<d::long_t>().value().unchecked() == 7);
  });
  box.desk_log(logger);
  CHECK(text == "2 of 7");
}

static void files(d::sandbox &box) {
  std::string text;
  auto read = [left = 3](char *bytes, size_t) mutable -> size_t { return *bytes = 'a', left-- > 0; };
  auto write = [&](std::string_view more) { text += more; };
  wzc::file<d::library> from = box.file_from(read), to = box.file_to(write);
  CHECK(box.desk_copy(from, to).unchecked() == 3);
  to.flush();
  CHECK(text == "aaa" && to.try_flush().ok() && to.try_close().ok());
  box.file_over(0, "r").close();
  CHECK(box.try_file_over(1, "w").ok() && box.try_file_from(read).ok() && box.try_file_to(write).ok());
}

static void classes(d::sandbox &box) {
  auto lamp = box.make<d::office::lamp>();
  CHECK(lamp->light().unchecked() == 400 && lamp->operator_index(2).unchecked() == 80);
  auto bought = d::office::buy(box, 60), other = box.buy(9.5);
  CHECK(bought->watts.unchecked() == 60 && d::office::lamp::count(box).unchecked() == 3);
  box.destroy(bought);
  CHECK(box.try_destroy(other).ok() && box.try_make<d::office::lamp>(1).ok());
  CHECK(d::office::lamp::count(box).unchecked() == 1);
}

int main() {
  d::sandbox box;
  plain(box);
  variable_arguments(box);
  files(box);
  classes(box);
  CHECK(!box.try_call(d::scaler(), 1) && !wzc::explain(box.instance()).empty());
}
