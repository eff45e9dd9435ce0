#pragma once

#include <array>
#include <vector>

#include "SameSum/particles/BucketSummer.hpp"
#include "SameSum/particles/HostReader.hpp"

namespace SameSum::Impl {

/// Sorts one host thread's particles into buckets by block, and has each bucket summed. It holds only as many
/// particles as their order makes worthwhile: a few thousand when they come grouped, and more when they do not.
class BucketSorter {
 public:
  void deposit(const Job& job, const HostReader& reader, HostWriter& writer, std::int64_t first, std::int64_t last);

  [[nodiscard]] std::size_t bytes() const;

 private:
  static constexpr int batch_length = 256;

  struct SlotState {
    int bucket = -1;
    unsigned drained_in_call = 0;
  };

  template <int Dim>
  void find_keys(const Span& trusted, int count);
  int sort_batch(int list, std::int64_t first, int count);
  [[nodiscard]] int slot_of(int n) const;
  void examine(int list, int n, std::int64_t particle);
  Bucket& bucket_with_room(int slot);
  void append(int slot, int first, int count);
  double* take_sheet();
  void empty(Bucket& bucket);
  bool drain(int kept_slot, int least);

  const Job* job_ = nullptr;
  HostReader reader_{};
  int columns_ = 0;
  unsigned call_ = 0;
  std::int64_t held_ = 0;
  std::int64_t sheets_in_use_ = 0;
  Lookahead lookahead_{};
  std::array<int, 3> key_strides_{};
  bool has_keys_ = false;  // the domain's blocks can be numbered in an int
  std::vector<double> batch_;
  std::vector<const double*> sources_;  // of each column of a sheet
  alignas(64) std::array<std::array<double, batch_length>, 3> coordinates_{};
  alignas(64) std::array<int, batch_length> keys_{};
  alignas(64) std::array<bool, batch_length> is_active_{};
  std::vector<SlotState> states_;
  std::vector<Bucket> buckets_;
  std::size_t open_ = 0;
  std::vector<std::vector<double>> slabs_;
  std::vector<double*> free_sheets_;  // reused most recent first, so that they stay in cache
  BucketSummer summer_;
};

}  // namespace SameSum::Impl
