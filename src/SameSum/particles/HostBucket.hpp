#pragma once

#include <atomic>
#include <span>
#include <thread>
#include <vector>

#include "SameSum/particles/Lists.hpp"

namespace SameSum::Impl {

/// A bucket's particles come in sheets: a column of this many for each coordinate, then for each weight.
inline constexpr int sheet_length = 64;
inline constexpr int max_bucket_particles = 8192;

/// Particles of one block. Every sheet but the last is full.
struct Bucket {
  int slot;
  int count;
  std::vector<double*> sheets;
};

/// Host threads take turns at a block, since one lock is cheaper than an atomic for each digit.
class BlockLock {
 public:
  BlockLock(std::atomic<bool>* locks, const Target& target, std::uint32_t account)
      : lock_(locks[account / target.components]) {
    while (lock_.exchange(true, std::memory_order_acquire))
      for (int spins = 0; lock_.load(std::memory_order_relaxed); ++spins)
        if (spins > 1000) std::this_thread::yield();
  }
  BlockLock(const BlockLock&) = delete;
  BlockLock& operator=(const BlockLock&) = delete;
  ~BlockLock() { lock_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool>& lock_;
};

/// Sums buckets of particles into the pages, for one thread.
class BucketSummer {
 public:
  void start(const Job& job, int dimensions, int order, std::atomic<bool>* locks);

  void add_bucket(const Bucket& bucket);
  /// Term by term. `particle` is named in any error.
  void add_particle(const Located& located, double weight, int component, std::int64_t particle) const;

  [[nodiscard]] std::size_t bytes() const { return (pencils_.capacity() + points_.capacity()) * sizeof(double); }

 private:
  template <int Dim, int Order>
  class Window;

  template <class Sum>
  void add_sum(const Point& point, int component, const Sum& sum, std::int64_t particle) const;

  template <class SumAt>
  void add_part(const Span& part, int component, const SumAt& sum_at) const;

  const Job* job_ = nullptr;
  int dimensions_ = 0;
  int order_ = 0;
  std::atomic<bool>* locks_ = nullptr;
  std::vector<double> pencils_;  // all zero between buckets
  std::vector<double> points_;
};

}  // namespace SameSum::Impl
