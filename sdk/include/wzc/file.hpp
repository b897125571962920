// A FILE * of the guest's whose bytes come from the host or go to it.

#ifndef WZC_FILE_HPP
#define WZC_FILE_HPP

#include <cerrno>
#include <string_view>
#include <wzc/call.hpp>
#include <wzc/callback.hpp>

namespace wzc {
namespace detail {

// <unistd.h> would take many short names from the host.
long system_read(int, void *, std::size_t) __asm__("read");
long system_write(int, const void *, std::size_t) __asm__("write");
long system_seek(int, long, int) __asm__("lseek");

// As in <wzc/file.h>. A request to seek is the last plus its `whence`.
enum file_access { reads = 1, writes = 2 };
enum file_request { to_read, to_write, to_close, to_seek };

// Each function returns what the system call would.
struct no_stream {
  std::int64_t read(char *, std::size_t) { return -1; }
  std::int64_t write(const char *, std::size_t) { return -1; }
  std::int64_t seek(std::int64_t, int) { return -1; }
};

struct descriptor_stream {
  std::int64_t read(char *bytes, std::size_t size) {
    long count;
    while ((count = system_read(descriptor, bytes, size)) < 0 && errno == EINTR) continue;
    return count;
  }
  std::int64_t write(const char *bytes, std::size_t size) {
    long count;
    while ((count = system_write(descriptor, bytes, size)) < 0 && errno == EINTR) continue;
    return count;
  }
  std::int64_t seek(std::int64_t offset, int whence) {
    return system_seek(descriptor, offset, whence);
  }

  int descriptor;
};

template <class Function>
struct reading_stream : no_stream {
  explicit reading_stream(Function given) : function(std::move(given)) {}
  std::int64_t read(char *bytes, std::size_t size) {
    return static_cast<std::int64_t>(function(bytes, size));
  }
  Function function;
};

template <class Function>
struct writing_stream : no_stream {
  explicit writing_stream(Function given) : function(std::move(given)) {}
  std::int64_t write(const char *bytes, std::size_t size) {
    function(std::string_view(bytes, size));
    return static_cast<std::int64_t>(size);
  }
  Function function;
};

}  // namespace detail

// It is closed when it ends, unless the library has closed it. It keeps its sandbox alive.
template <class Library>
class [[nodiscard]] file : public ptr<Library, typename Library::wzc_helpers::wzc_file> {
  using helpers = typename Library::wzc_helpers;
  using pointer = ptr<Library, typename helpers::wzc_file>;
  using machine = detail::machine_of<Library>;
  using server = fn<Library, std::int64_t(int, ptr<Library, char>, std::int64_t)>;
  static_assert(!std::is_void_v<typename helpers::wzc_file>,
                "wzc: no header of --export-header uses FILE");

 public:
  file() = default;
  file(file &&other) noexcept { *this = std::move(other); }

  file &operator=(file &&other) noexcept {
    if (this != &other) {
      (void)try_close();
      shared_ = std::move(other.shared_);
      server_ = std::move(other.server_);
      pointer::operator=(std::exchange<pointer>(other, nullptr));
    }
    return *this;
  }

  ~file() { (void)try_close(); }

  // Hands on what the guest has buffered.
  result<> try_flush() noexcept { return run(helpers::wzc_file_flush); }

  result<> try_close() noexcept {
    result<> done = run(helpers::wzc_file_close);
    server_ = {};
    pointer::operator=(nullptr);
    return done;
  }

  void flush() { detail::value_of(owner(), try_flush()); }
  void close() { detail::value_of(owner(), try_close()); }

  template <class Sandbox, class Stream>
  static result<file> wzc_open(Sandbox &sandbox, const std::shared_ptr<detail::state> &owner,
                               int access, Stream stream) {
    file opened;
    opened.shared_ = std::make_shared<shared>(shared{owner, owner->resets, false});
    auto serve = [access, is_closed = &opened.shared_->is_closed, stream = std::move(stream)](
                     tainted<int> request, ptr<Library, char> buffer,
                     tainted<std::int64_t> number) mutable -> std::int64_t {
      int wanted = request.unchecked();
      if (*is_closed) return -1;
      if (wanted == detail::to_close) return *is_closed = true, 0;
      if (wanted >= detail::to_seek && wanted <= detail::to_seek + SEEK_END) {
        return stream.seek(number.unchecked(), wanted - detail::to_seek);
      }
      auto size = static_cast<std::size_t>(number.unchecked());
      char *bytes = buffer.unchecked_view(size);
      if (wanted == detail::to_read && access & detail::reads) return stream.read(bytes, size);
      if (wanted == detail::to_write && access & detail::writes) return stream.write(bytes, size);
      return -1;
    };
    auto added = sandbox.template try_callback<server>(std::move(serve));
    if (!added) return added.wzc_cause();
    opened.server_ = std::move(added).value();
    auto made = detail::try_call<machine, pointer>(*owner, owner->instance, helpers::wzc_file_open,
                                                   in<server>(opened.server_), in<int>(access));
    if (!made) return made.wzc_cause();
    if (made.value().is_null()) {
      return detail::failure{WZC_ERROR_OUT_OF_MEMORY, "the guest's malloc failed"};
    }
    static_cast<pointer &>(opened) = made.value();
    return opened;
  }

 private:
  struct shared {
    std::shared_ptr<detail::state> owner;
    std::uint64_t resets;
    bool is_closed;
  };

  detail::state *owner() const noexcept { return shared_ ? shared_->owner.get() : nullptr; }

  template <class Function>
  result<> run(Function *function) noexcept {
    if (this->is_null() || shared_->is_closed || shared_->resets != owner()->resets) return {};
    auto failed =
        detail::try_call<machine, int>(*owner(), owner()->instance, function, in<pointer>(*this));
    if (!failed) return failed.wzc_cause();
    if (failed.value().unchecked()) return detail::failure{WZC_ERROR_SYSTEM, "cannot write a FILE"};
    return {};
  }

  std::shared_ptr<shared> shared_;
  callback<server> server_;
};

template <class Library>
inline constexpr bool detail::is_owned<file<Library>> = true;

}  // namespace wzc

#endif
