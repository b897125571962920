// Runs unchanged against either kind of guest.

#include <expect.hpp>
#include <park.wzc.hpp>

namespace p = wzc::guest::park;
namespace zoo = p::zoo;

static_assert(zoo::Diet::None == 0 && zoo::Sound::None == 7 && zoo::WILD == 2);
static_assert(zoo::Animal::ANGRY == 1 && std::is_same_v<zoo::Animal::Mood, p::Mood>);

static void functions(p::sandbox &box) {
  CHECK(box.twice(2).unchecked() == 4 && box.twice(2.0).unchecked() == 4.5);
  CHECK(box.cube(3).unchecked() == 27 && zoo::cube(box, box.twice(1)).unchecked() == 8);
  CHECK(zoo::north::where(box).unchecked() == 1 && box.zoo_south_where().unchecked() == 2);
  CHECK_THROWS(box.cube(std::size_t{1} << 32), "does not fit");
  zoo::visitors(box) += 1;
  CHECK(box.visitors().unchecked() == 13 && zoo::Animal::MAX_LEGS(box).unchecked() == 8);
  auto keeper = box.callback<zoo::Keeper>([](auto diet) { return diet == zoo::Diet::Meat; });
  CHECK_EQUAL(box.ask(keeper).unchecked(), 1);

  auto size = box.alloc<zoo::Size>();
  CHECK_EQUAL(box.grown(box.grown(*size), 5)->height.unchecked(), 6);
}

static void objects(p::sandbox &box) {
  auto alive = [&] { return zoo::Animal::alive(box).unchecked(); };
  {
    auto lion = box.make<zoo::Lion>();
    auto name = box.copy("Leo");
    lion->rename(name);
    CHECK(lion->name().read_string(3).unchecked() == "Leo");
    CHECK(lion->legs().unchecked() == 4 && lion->mood().unchecked() == zoo::Animal::ANGRY);
    CHECK(lion->weight.unchecked() == 150 && box.weigh(lion).unchecked() == 150);
    CHECK(box.weigh_copy(*lion).unchecked() == 150 && lion->weight.unchecked() == 150);
    lion->size()->width = 9;
    CHECK_EQUAL(box.make<zoo::Lion>(*lion)->size()->width.unchecked(), 9);
    CHECK(lion->operator_index(3).unchecked() == 30 && lion->operator_bool().unchecked());

    p::ptr<const zoo::Animal> base = lion;
    CHECK(base->legs().unchecked() == 4 && base->weight.unchecked() == 150);
    CHECK(base->access().unchecked() == 2 && lion->access().unchecked() == 1);
    auto cub = lion->cub();
    CHECK(cub->weight.unchecked() == 15 && alive() == 2);

    CHECK(lion->feed(1).unchecked() == 1 && lion->feed(1LL).unchecked() == 3);
    CHECK(lion->feed(1.f).unchecked() == 4 && lion->feed(true).unchecked() == 5);
    CHECK(lion->feed(name).unchecked() == 6 && lion->feed(zoo::Diet::Meat).unchecked() == 7);
    CHECK(lion->feed(base).unchecked() == 8 && lion->feed(cub).unchecked() == 9);
  }
  CHECK_EQUAL(alive(), 0);

  auto spider = zoo::Animal::breed(box, zoo::Diet::Meat);
  CHECK(spider->legs().unchecked() == 8 && alive() == 1);
  box.destroy(spider);
  CHECK_EQUAL(alive(), 0);
  CHECK_THROWS(box.Animal_breed(zoo::Diet::None)->legs(), "is null");
}

static void members_from_elsewhere(p::sandbox &box) {
  auto aviary = box.make<zoo::Aviary>(12);
  CHECK(aviary->bars.unchecked() == 12 && aviary->shut().unchecked() == 3);
  CHECK(aviary->open(1).unchecked() == 1 && aviary->open(1.0).unchecked() == 2);
  auto lock = box.make<zoo::Cage::Lock>();
  CHECK(lock->turn(7).unchecked() == 7 && lock->turn(7u).unchecked() == -3);
}

static void exceptions(p::sandbox &box) {
  CHECK_THROWS(box.fail(1), "uncaught exception: the gate is open");
  CHECK_THROWS(box.fail(2), "an object of the mangled type i");
  CHECK_THROWS(box.fail(3), "the first");
  auto refused = box.try_make<zoo::Lion>(-1);
  CHECK_STATUS(refused.status(), WZC_TRAP_UNCAUGHT_EXCEPTION);
  CHECK_CONTAINS(refused.message(), "too light");
  box.fail(0);

  // Nothing catches it for a function of C, so this one is a trap.
  CHECK_THROWS(box.plain(1), "uncaught exception: the gate is open");
  CHECK_STATUS(box.try_plain(0).status(), WZC_TRAP_UNCAUGHT_EXCEPTION);
  box.clear_trap();
  CHECK_EQUAL(box.plain(0).unchecked(), 0);
}

int main() {
  p::sandbox box;
  functions(box);
  objects(box);
  members_from_elsewhere(box);
  exceptions(box);
}
