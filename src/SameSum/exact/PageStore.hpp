#pragma once

#include <functional>

#include "SameSum/exact/Pages.hpp"
#include "SameSum/support/Buffer.hpp"

namespace SameSum::Impl {

/// Owns the memory behind Pages. Between uses every account is closed and every word is zero.
template <class Exec>
class PageStore {
 public:
  /// Starts a use. Whoever ends it closes each opened account, or calls discard().
  void begin(const char* call, const Exec& exec, std::int64_t accounts);

  /// Grows the pool to at least `count` pages and keeps what it holds. Earlier Pages become invalid.
  void reserve(const Exec& exec, std::int64_t count);

  /// Calls `add`, which launches kernels and returns after read_tally(). If they run out of pages, their work is
  /// undone, the pool grows, and `add` is called again.
  void add_with_room(const Exec& exec, std::int64_t expected_pages, const std::function<void()>& add);

  /// Waits for `exec`.
  const Tally& read_tally(const Exec& exec);

  /// Forgets all that was added.
  void discard(const Exec& exec);

  [[nodiscard]] Pages pages() const {
    return {pool_.data(), directory_.data(), limb_masks_.data(), opened_.data(), tally_.data(), capacity_};
  }
  [[nodiscard]] const Tally& last_tally() const { return last_; }
  [[nodiscard]] bool ran_out() const { return last_.pages_wanted > capacity_; }
  [[nodiscard]] std::size_t bytes() const {
    return pool_.bytes() + saved_.bytes() + directory_.bytes() + limb_masks_.bytes() + opened_.bytes();
  }

 private:
  using Space = typename Exec::memory_space;

  void roll_back(const Exec& exec, const Tally& to);

  Buffer<std::uint64_t, Space> pool_{"SameSum::pages"};
  Buffer<std::uint64_t, Space> saved_{"SameSum::saved_pages"};
  Buffer<std::uint32_t, Space> directory_{"SameSum::page_directory"};
  Buffer<std::uint64_t, Space> limb_masks_{"SameSum::limb_masks"};
  Buffer<std::uint32_t, Space> opened_{"SameSum::opened_accounts"};
  Buffer<Tally, Space> tally_{"SameSum::tally"};
  Buffer<Tally, StagingSpace<Exec>> tally_on_host_{"SameSum::tally_on_host"};
  Tally last_{};
  std::int64_t accounts_ = 0;
  std::uint32_t capacity_ = 0;
};

}  // namespace SameSum::Impl
