// What a C++ interface has.

#include <cstddef>
#include <cstdint>
#include <string>

int twice(int);
double twice(double);
extern "C" int plain(int);

namespace zoo {
inline namespace v2 {

enum class Diet : std::uint8_t { None, Plants, Meat };
enum class Sound { None = 7, Loud };
enum Flags { TAME = 1, WILD = 2 };
using Keeper = int (*)(Diet);
struct Size {
  int width, height;
};

extern int visitors;
int cube(int);
int ask(Keeper);
Size grown(Size, int by = 1);
void fail(int how);
std::string title();
template <class T>
T largest(T, T);

namespace north {
inline int where() { return 1; }
}
namespace south {
inline int where() { return 2; }
}

class Named {
 public:
  virtual ~Named() = default;
  const char *name() const { return name_; }
  void rename(const char *name) { name_ = name; }

 private:
  const char *name_ = "none";
};

class Animal {
 public:
  enum Mood { CALM, ANGRY };
  static int alive;
  static constexpr int MAX_LEGS = 8;

  Animal(const Animal &other) : weight(other.weight) { alive++; }
  virtual ~Animal() { alive--; }
  virtual int legs() const = 0;
  Mood mood() const { return weight > 100 ? ANGRY : CALM; }
  int access() { return 1; }
  int access() const { return 2; }
  static Animal *breed(Diet);

  int weight = 0;

 protected:
  Animal() { alive++; }

 private:
  int secret();
};

class Lion final : public Named, public Animal {
 public:
  explicit Lion(int weight = 150);
  Lion(Lion &&);
  Lion(const Lion &) = default;
  int legs() const override { return 4; }
  Lion cub() const { return Lion(weight / 10); }
  Size &size() { return size_; }
  int operator[](std::size_t index) const { return 10 * static_cast<int>(index); }
  explicit operator bool() const { return weight > 0; }
  void unwritten();

  int feed(int) { return 1; }
  int feed(long) { return 2; }
  int feed(long long) { return 3; }
  int feed(double) { return 4; }
  int feed(bool) { return 5; }
  int feed(const char *) { return 6; }
  int feed(Diet) { return 7; }
  int feed(const Animal &) { return 8; }
  int feed(const Lion *) { return 9; }

 private:
  Size size_{2, 1};
};

class Cage {
 public:
  class Lock;
  explicit Cage(int bars) : bars(bars) {}
  int open(int) { return 1; }
  friend bool operator==(const Cage &, const Cage &) { return true; }
  int bars;

 protected:
  int shut() { return 3; }
};
struct Aviary : Cage {
  using Cage::Cage;
  using Cage::open;
  using Cage::shut;
  int open(double) { return 2; }
};
class Cage::Lock {
 public:
  int turn(const int &times) { return times; }
  int turn(double) { return -1; }
  int turn(char32_t) { return -2; }
  int turn(unsigned) { return -3; }
};

int weigh(const Animal &);
int weigh_copy(Lion);

}  // namespace v2
}  // namespace zoo
