#include "Case.hpp"

#include <benchmark/benchmark.h>
#include <mpi.h>

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <charconv>
#include <filesystem>
#include <iomanip>
#include <sstream>

namespace Bench {
namespace {

struct Held {
  const void* owner = nullptr;
  std::shared_ptr<void> input;
  const void* variant = nullptr;
  Prepared prepared;
};

Held& held() {
  static Held current;
  return current;
}

template <class Words>
std::string listed(const Words& words) {
  std::string list;
  for (const std::string& word : words) list += (list.empty() ? "" : ", ") + word;
  return list;
}

double time_on_slowest_rank(const std::function<void()>& call) {
  MPI_Barrier(MPI_COMM_WORLD);
  const Kokkos::Timer timer;
  call();
  Kokkos::DefaultExecutionSpace().fence("samesum-bench");
  double seconds = timer.seconds();
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return seconds;
}

}  // namespace

Case::Case(const std::string& text) {
  std::istringstream words(text);
  words >> operation_;
  for (std::string word; words >> std::quoted(word);) {
    const auto equals = word.find('=');
    if (equals == std::string::npos) refuse("'" + word + "' is not of the form key=value");
    if (!settings_.emplace(word.substr(0, equals), word.substr(equals + 1)).second)
      refuse("'" + word + "' repeats its key");
    if (!label_.empty()) label_ += ',';
    label_.append(word, 0, equals + 1).append(std::filesystem::path(word.substr(equals + 1)).filename());
  }
}

void Case::refuse(const std::string& why) const { throw std::runtime_error("case " + operation_ + ": " + why); }

std::string Case::text(const std::string& key) {
  asked_.insert(key);
  return settings_.contains(key) ? settings_.at(key) : "";
}

std::int64_t Case::number(const std::string& key, std::int64_t otherwise, std::int64_t least, std::int64_t most) {
  const std::string given = text(key);
  if (!settings_.contains(key)) return otherwise;
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(given.data(), given.data() + given.size(), value);
  if (error != std::errc() || end != given.data() + given.size() || value < least || value > most)
    refuse(key + " is '" + given + "'; use a whole number from " + std::to_string(least) + " to " +
           std::to_string(most));
  return value;
}

std::string Case::choice(const std::string& key, const std::vector<std::string>& choices) {
  std::string given = text(key);
  if (!settings_.contains(key)) return choices.front();
  if (std::find(choices.begin(), choices.end(), given) == choices.end())
    refuse(key + " is '" + given + "'; use one of: " + listed(choices));
  return given;
}

void Case::require_all_used() const {
  for (const auto& setting : settings_)
    if (!asked_.contains(setting.first))
      refuse("'" + setting.first + "' is unknown; the settings are: " + listed(asked_));
}

std::shared_ptr<void> shared_input(const void* owner, const std::function<std::shared_ptr<void>()>& build) {
  if (held().owner != owner) {
    free_inputs();
    held().input = build();
    held().owner = owner;
  }
  return held().input;
}

void free_inputs() {
  held().prepared = {};
  held() = {};
}

void add_variant(const Case& given, const std::string& variant, const std::function<Prepared()>& prepare) {
  const std::string name = given.operation() + "/" + variant + (given.label().empty() ? "" : "/" + given.label());
  const auto run = [prepare](benchmark::State& state) {
    // Google Benchmark calls this several times while it finds the number of iterations.
    if (held().variant != &prepare) {
      held().prepared = {};
      Prepared prepared = prepare();
      time_on_slowest_rank(prepared.call);
      held().prepared = std::move(prepared);
      held().variant = &prepare;
    }
    std::vector<double> times;
    for ([[maybe_unused]] auto iteration : state)
      state.SetIterationTime(times.emplace_back(time_on_slowest_rank(held().prepared.call)));
    std::nth_element(times.begin(), times.begin() + std::ssize(times) / 2, times.end());
    state.counters["median_us"] = 1e6 * times[times.size() / 2];
    if (held().prepared.bytes) state.counters["plan_MB"] = 1e-6 * static_cast<double>(held().prepared.bytes());
    if (held().prepared.messages) state.counters["messages"] = static_cast<double>(held().prepared.messages());
  };
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the registry owns it
  benchmark::RegisterBenchmark(name.c_str(), run)->UseManualTime()->Unit(benchmark::kMicrosecond);
}

}  // namespace Bench
