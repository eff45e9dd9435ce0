#pragma once

#include <cstdint>
#include <mutex>

#include "SameSum/support/Spaces.hpp"

namespace SameSum::Impl {

/// Words that were stamped by earlier kernels, and a stamp that none of them has.
struct StampedWords {
  std::uint64_t* words;
  std::uint32_t stamp;
};

/// The small buffers of calls that take no plan. Allocating them would take longer than a whole sum, so each instance
/// of a device's execution space keeps its own until Kokkos is finalized. One host thread holds them at a time.
template <class Exec>
class InstanceScratch {
 public:
  explicit InstanceScratch(const Exec& exec);

  /// A kernel must leave them zero again.
  void* zeros(std::size_t bytes);
  /// Host memory that kernels can write. Wait for them before letting go of it.
  void* on_host(std::size_t bytes);
  StampedWords stamped(std::size_t words);

 private:
  struct Buffers;
  static Buffers& buffers_of(const Exec& exec);

  const Exec& exec_;
  Buffers& buffers_;
  std::scoped_lock<std::mutex> lock_;
};

}  // namespace SameSum::Impl
