#pragma once

#include <vector>

#include "SameSum/particles/HostReader.hpp"
#include "SameSum/particles/HostWriter.hpp"

namespace SameSum::Impl {

/// A bucket's particles come in sheets: a column of this many for each coordinate, then for each weight.
inline constexpr int sheet_length = 64;
inline constexpr int max_bucket_particles = 8192;

/// Particles of one block. Every sheet but the last is full.
struct Bucket {
  int slot;
  int count;
  double* last_sheet;
  std::vector<double*> sheets;
};

/// Spreads buckets of particles by a B-spline, with vector instructions, for one host thread.
class BucketSummer {
 public:
  void start(HostWriter& writer, Lookahead& lookahead, int dimensions, int order) {
    lookahead_ = &lookahead;
    if (dimensions != dimensions_ || writer.target().components != components_) sorted_values_.clear();
    components_ = writer.target().components;
    writer_ = &writer;
    dimensions_ = dimensions;
    order_ = order;
  }

  void add_bucket(const Bucket& given);
  /// Term by term. `particle` is named in any error.
  void add_particle(const Located& located, double weight, int component, std::int64_t particle) const;

  [[nodiscard]] std::size_t bytes() const {
    return (pencils_.capacity() + points_.capacity() + sorted_values_.capacity()) * sizeof(double);
  }

 private:
  template <int Dim, int Order>
  class Window;

  const Bucket& by_row(const Bucket& bucket);

  HostWriter* writer_ = nullptr;
  Lookahead* lookahead_ = nullptr;
  int components_ = 0;
  int dimensions_ = 0;
  int order_ = 0;
  std::vector<double> pencils_;  // all zero between buckets
  std::vector<double> points_;
  std::vector<int> rows_;
  std::vector<double> sorted_values_;
  Bucket sorted_{};
};

}  // namespace SameSum::Impl
