// What the host has allocated in a guest.

#ifndef WZC_OWNED_HPP
#define WZC_OWNED_HPP

#include <wzc/reference.hpp>

namespace wzc {

// Memory from the guest's malloc, or an object of C++, which ends with this. It keeps its sandbox
// alive.
template <class Library, class T>
class [[nodiscard]] owned : public ptr<Library, T> {
  using pointer = ptr<Library, T>;

 public:
  using wzc_deleter = void(detail::state &, pointer);

  owned() = default;
  owned(std::shared_ptr<detail::state> owner, pointer start, std::size_t count,
        wzc_deleter *deleter = nullptr) noexcept
      : pointer(start),
        count_(count),
        resets_(owner->resets),
        owner_(std::move(owner)),
        deleter_(deleter) {}
  owned(owned &&other) noexcept { *this = std::move(other); }

  owned &operator=(owned &&other) noexcept {
    if (this != &other) {
      free();
      count_ = std::exchange(other.count_, 0);
      resets_ = other.resets_;
      deleter_ = other.deleter_;
      owner_ = std::move(other.owner_);
      pointer::operator=(std::exchange<pointer>(other, nullptr));
    }
    return *this;
  }

  ~owned() { free(); }

  // The number of elements, which only the host keeps.
  std::size_t size() const noexcept { return count_; }

  // Leaves it to the library to free.
  pointer release() noexcept {
    owned emptied = std::move(*this);
    pointer start = std::exchange<pointer>(emptied, nullptr);
    emptied.owner_ = nullptr;
    return start;
  }

 private:
  void free() noexcept {
    // A reset has freed it already. A trap here is left for the next call to report.
    if (!owner_ || owner_->resets != resets_) return;
    if (deleter_) return deleter_(*owner_, *this);
    auto address = in<pointer>(*this).wzc_carried();
    detail::machine_of<Library>::call(*owner_, owner_->instance, Library::wzc_free, address);
  }

  std::size_t count_ = 0;
  std::uint64_t resets_ = 0;
  std::shared_ptr<detail::state> owner_;
  wzc_deleter *deleter_ = nullptr;
};

}  // namespace wzc

#endif
