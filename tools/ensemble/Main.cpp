#include <algorithm>
#include <filesystem>
#include <iostream>

#include "Outputs.hpp"
#include "Report.hpp"
#include "Text.hpp"

namespace Ensemble {
namespace {

namespace fs = std::filesystem;

enum Status { Agree, Differ, Trouble };

std::vector<const Log*> pointers_to(const std::vector<Log>& logs) {
  std::vector<const Log*> pointers;
  pointers.reserve(logs.size());
  for (const Log& log : logs) pointers.push_back(&log);
  return pointers;
}

std::vector<Log> read_baseline(const std::string& path) {
  if (path.empty()) return {};
  if (!fs::is_regular_file(path))
    throw std::runtime_error("the baseline " + path + " is no file; make it with --save-baseline");
  std::vector<Log> logs = read_logs(path);
  if (!logs.back().fault.empty())
    throw std::runtime_error("the baseline " + path + " is unusable: " + logs.back().fault);
  if (Comparison(pointers_to(logs), 0).first)
    throw std::runtime_error("the runs in the baseline " + path + " differ among themselves; save a new one");
  return logs;
}

std::vector<Run> perform_all(const Options& options, const std::string& folder) {
  const std::vector<Setting> settings = settings_of(options);
  std::vector<Run> runs;
  take_charge_of_children();
  for (const Setting& setting : settings) {
    const std::string number = std::to_string(runs.size() + 1);
    std::cerr << "[" << number << "/" << settings.size() << "] " << printable(setting.name) << std::endl;
    runs.push_back(perform(setting, fs::path(folder) / ("run-" + number), options.timeout));
    if (!runs.back().failure.empty()) std::cerr << "  " << verdict_of(runs.back()) << std::endl;
    if (was_interrupted()) break;
  }
  return runs;
}

Status run(const Options& options) {
  prepare_outputs(options);
  const std::vector<Log> baseline = read_baseline(options.baseline);
  const std::string folder = folder_for_logs(options);
  std::vector<Run> runs = perform_all(options, folder);

  std::vector<const Log*> logs = pointers_to(baseline);
  std::vector<const Run*> run_of(baseline.size());
  for (const Run& each : runs) {
    if (!each.failure.empty()) continue;
    logs.push_back(&each.log);
    run_of.push_back(&each);
  }
  const Comparison comparison(logs, static_cast<int>(baseline.size()));
  for (std::size_t n = baseline.size(); n < logs.size(); ++n) {
    Run& compared = runs[run_of[n] - runs.data()];
    compared.departure = comparison.departures[n];
    const std::string lack = baseline.empty() ? "no other run has" : "the baseline lacks";
    if (comparison.unmatched[n] == compared.log.checkpoints.size()) {
      compared.failure = lack + " its boxes, so nothing of it was compared; " +
                         (baseline.empty() ? "add --repeat 2" : "save a baseline on these boxes");
    } else if (comparison.unmatched[n] > 0) {
      compared.caveat = lack + " the boxes of " + std::to_string(comparison.unmatched[n]) + " of its checkpoints";
    }
  }

  const auto failed = std::find_if(runs.begin(), runs.end(), [](const Run& each) { return !each.failure.empty(); });
  const Status status = failed != runs.end() || was_interrupted() ? Trouble : comparison.first ? Differ : Agree;
  const std::string account = comparison.first ? account_of(*comparison.first, logs, run_of) : "";
  std::cout << '\n' << table_of(runs) << (account.empty() ? "" : "\n") << account;
  if (failed != runs.end()) std::cout << '\n' << account_of_failure(*failed);
  if (!options.junit.empty())
    save_text(options.junit, junit_of(fs::path(options.command[0]).filename(), runs, account));
  if (status != Agree) {
    std::cout << "\nThe logs and the output are in " << printable(folder)
              << (options.save_baseline.empty() ? ".\n" : ". No baseline was saved.\n");
    return status;
  }
  const bool has_caveat = std::any_of(runs.begin(), runs.end(), [](const Run& each) { return !each.caveat.empty(); });
  std::cout << (runs.size() > 1    ? "\nAll " + std::to_string(runs.size()) + " runs agree"
                : baseline.empty() ? "\nThe run is whole"
                                   : "\nThe run agrees")
            << (baseline.empty() ? "" : " with the baseline")
            << (has_caveat ? ", wherever the boxes allow a comparison.\n" : ".\n");
  if (!options.save_baseline.empty()) save_text(options.save_baseline, baseline_of(representatives(logs)));
  if (options.logs.empty()) fs::remove_all(folder);
  return status;
}

}  // namespace
}  // namespace Ensemble

int main(int argc, char** argv) {
  try {
    const auto options = Ensemble::parse_options(argc, argv);
    return options ? Ensemble::run(*options) : Ensemble::Agree;
  } catch (const std::exception& error) {
    std::cerr << "samesum-ensemble: " << Ensemble::printable(error.what()) << '\n';
    return Ensemble::Trouble;
  }
}
