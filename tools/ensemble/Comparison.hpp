#pragma once

#include "Log.hpp"

namespace Ensemble {

/// Logs that have the same at one place, by their numbers.
using Camp = std::vector<int>;

/// The first place at which logs part.
struct Split {
  std::size_t place;
  std::vector<Camp> camps;  // the first is that of the baseline, or else the largest
};

struct Comparison {
  /// All logs must be whole. Those of a baseline come first.
  Comparison(const std::vector<const Log*>& logs, int baseline_count);

  std::optional<Split> first;
  /// For each log, the first place at which it leaves the leading camp.
  std::vector<std::optional<std::size_t>> departures;
  /// For each log, how many of its checkpoints have boxes that the baseline lacks, or with none, that all others lack.
  std::vector<std::size_t> unmatched;
};

/// Null past the end of the log.
const Checkpoint* checkpoint_at(const Log& log, std::size_t place);

/// One log for each way in which the boxes are cut.
std::vector<const Log*> representatives(const std::vector<const Log*>& logs);

}  // namespace Ensemble
