#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "SameSum/particles/HostReader.hpp"

namespace SameSum::Impl {

/// The host's own path for the built-in shapes. Each thread sorts its share of the particles into buckets by block,
/// and sums each bucket with vector instructions.
class HostSplines {
 public:
  HostSplines();
  ~HostSplines();

  /// Before the threads start.
  void prepare(int workers, int slots);
  /// One thread's share. It does not throw.
  void work(const Job& job, const HostReader& reader, int worker, int workers);
  /// After the threads end. Throws if one ran out of memory.
  void check();

  [[nodiscard]] std::size_t bytes() const;

 private:
  class Sorter;

  std::vector<std::unique_ptr<Sorter>> sorters_;
  std::vector<std::atomic<bool>> locks_;  // one per slot
  std::atomic<bool> ran_out_of_memory_ = false;
};

}  // namespace SameSum::Impl
