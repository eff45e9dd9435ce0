#pragma once

#include <memory>
#include <vector>

#include "SameSum/exact/WordSum.hpp"
#include "SameSum/particles/HostWriter.hpp"

namespace SameSum::Impl {

/// One host thread's private sums for the blocks that it is adding to. It serves the user's kernels and sinks, whose
/// terms come one at a time. Adding does not throw: without memory, terms go straight to the pages.
class TermCache {
 public:
  void start(HostWriter& writer, int dimensions);

  /// The index is the layout's, and may be anything. The component must exist. Terms are only queued here, which
  /// keeps the user's loop small and lets vector instructions do most of the rest.
  [[gnu::always_inline]] void add(const Index& index, int component, double term) {
    const std::size_t n = queued_;
    for (int d = 0; d < 3; ++d) queue_.index[d][n] = index[d];
    queue_.component[n] = component;
    queue_.term[n] = term;
    if ((queued_ = n + 1) == queue_length) [[unlikely]]
      take_queue();
  }

  /// Moves all sums to the pages.
  void flush();
  void discard();

  [[nodiscard]] std::size_t bytes() const { return blocks_.size() * sizeof(Sums) + entries_.size() * sizeof(Entry); }

 private:
  static constexpr int queue_length = 128;
  static constexpr int set_bits = 10;
  static constexpr std::uint64_t no_tag = ~std::uint64_t{0};

  struct Queue {
    alignas(64) std::int64_t index[3][queue_length];
    std::int64_t component[queue_length];
    double term[queue_length];
  };

  // The padding keeps neighbouring blocks out of each other's cache sets.
  using Sums = std::array<WordSum, page_points + 22>;

  struct alignas(64) Entry {
    std::uint64_t tag = no_tag;  // of its block, while it is open
    WordSum* sums = nullptr;
    std::int64_t base = 0;
    Point corner{};
    int underflows = 0;
    std::uint64_t wanted = no_tag;  // the block that missed last, how often in a row, and with what largest exponent
    int misses = 0;
    int top = 0;
    bool is_listed = false;
  };

  void take_queue() noexcept;
  template <int Dim>
  void take_queue_in();
  void miss(Entry& entry, std::uint64_t tag, std::size_t n);
  void open(Entry& entry, std::uint64_t tag, const Point& point, int top);
  void close(Entry& entry);
  void close_all();
  [[nodiscard]] int component_of(const Entry& entry) const {
    return static_cast<int>((&entry - entries_.data()) >> set_bits);
  }

  HostWriter* writer_ = nullptr;
  int dimensions_ = 0;
  std::vector<Entry> entries_;
  std::vector<Entry*> listed_;  // those that may be open
  std::vector<std::unique_ptr<Sums>> blocks_;
  std::vector<WordSum*> free_;  // all zero
  std::size_t queued_ = 0;
  Queue queue_{};
};

}  // namespace SameSum::Impl
