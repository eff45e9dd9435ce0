#include "Comparison.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace Ensemble {
namespace {

/// Sorts logs into camps by `key_of(checkpoint)`, in the order of their first members.
template <class KeyOf>
std::vector<Camp> camps_by(const std::vector<const Log*>& logs, const Camp& members, std::size_t place,
                           const KeyOf& key_of) {
  std::vector<Camp> camps;
  std::map<std::optional<std::string>, std::size_t> camp_of;
  for (const int member : members) {
    const Checkpoint* checkpoint = checkpoint_at(*logs[member], place);
    const auto key = checkpoint != nullptr ? std::optional(key_of(*checkpoint)) : std::nullopt;
    const auto [entry, is_new] = camp_of.try_emplace(key, camps.size());
    if (is_new) camps.emplace_back();
    camps[entry->second].push_back(member);
  }
  return camps;
}

}  // namespace

const Checkpoint* checkpoint_at(const Log& log, std::size_t place) {
  return place < log.checkpoints.size() ? &log.checkpoints[place] : nullptr;
}

Comparison::Comparison(const std::vector<const Log*>& logs, int baseline_count)
    : departures(logs.size()), unmatched(logs.size()) {
  Camp together;
  std::size_t places = 0;
  for (const Log* log : logs) {
    together.push_back(static_cast<int>(together.size()));
    places = std::max(places, log->checkpoints.size());
  }
  for (std::size_t place = 0; place < places; ++place) {
    // Returns the leading camp.
    const auto settle = [&](std::vector<Camp> camps) {
      const auto weight = [&](const Camp& camp) { return std::pair(camp.front() < baseline_count, camp.size()); };
      std::stable_sort(camps.begin(), camps.end(), [&](const Camp& a, const Camp& b) { return weight(a) > weight(b); });
      for (std::size_t n = 1; n < camps.size(); ++n)
        for (const int member : camps[n]) departures[member] = place;
      if (camps.size() > 1 && !first) first = {place, camps};
      return camps.front();
    };
    const Camp in_step = settle(camps_by(logs, together, place, [](const Checkpoint& checkpoint) {
      return std::to_string(checkpoint.step) + (checkpoint.boxes.empty() ? " " : "*") + checkpoint.label;
    }));
    together.clear();
    for (const Camp& peers :
         camps_by(logs, in_step, place, [](const Checkpoint& checkpoint) { return checkpoint.boxes; })) {
      if (baseline_count > 0 ? peers.front() >= baseline_count : peers.size() == 1 && in_step.size() > 1)
        for (const int member : peers) ++unmatched[member];
      const Camp leading =
          settle(camps_by(logs, peers, place, [](const Checkpoint& checkpoint) { return checkpoint.fingerprint; }));
      together.insert(together.end(), leading.begin(), leading.end());
    }
    std::sort(together.begin(), together.end());
  }
}

std::vector<const Log*> representatives(const std::vector<const Log*>& logs) {
  std::set<std::string> cuts;
  std::vector<const Log*> chosen;
  for (const Log* log : logs) {
    std::string cut;
    for (const Checkpoint& checkpoint : log->checkpoints) cut += checkpoint.boxes;
    if (cuts.insert(cut).second) chosen.push_back(log);
  }
  return chosen;
}

}  // namespace Ensemble
