#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <iostream>

#include "Report.hpp"
#include "Text.hpp"

namespace Ensemble {
namespace {

namespace fs = std::filesystem;

enum Status { Agree, Differ, Trouble };

std::vector<Log> read_baseline(const std::string& path) {
  if (path.empty()) return {};
  if (!fs::is_regular_file(path))
    throw std::runtime_error("the baseline " + path + " is no file; make it with --save-baseline");
  std::vector<Log> logs = read_logs(path);
  if (!logs.back().fault.empty())
    throw std::runtime_error("the baseline " + path + " is unusable: " + logs.back().fault);
  return logs;
}

/// Before the runs, which may take hours.
void require_writable(const std::string& path) {
  if (path.empty()) return;
  const fs::path place = fs::exists(path) ? fs::path(path) : fs::absolute(path).parent_path();
  if (fs::is_directory(path) || access(place.c_str(), W_OK) != 0)
    throw std::runtime_error("cannot write " + path + ": " +
                             (fs::is_directory(path) ? "it is a folder" : std::strerror(errno)));
}

/// By default it is in the working folder, which the nodes of a cluster share.
std::string make_folder(const Options& options) {
  if (!options.logs.empty()) {
    fs::create_directories(options.logs);
    if (!options.baseline.empty() && fs::equivalent(fs::canonical(options.baseline).parent_path(), options.logs) &&
        fs::path(options.baseline).filename().string().starts_with("run-"))
      throw std::runtime_error("the runs would overwrite the baseline; move it out of " + options.logs);
    return options.logs;
  }
  std::string name = "samesum-logs-XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    throw std::runtime_error(std::string("cannot make a folder for the logs here: ") + std::strerror(errno) +
                             "; give --logs");
  return name;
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
  const std::vector<Log> baseline = read_baseline(options.baseline);
  require_writable(options.save_baseline);
  require_writable(options.junit);
  const std::string folder = make_folder(options);
  std::vector<Run> runs = perform_all(options, folder);

  std::vector<const Log*> logs;
  std::vector<const Run*> run_of(baseline.size());
  logs.reserve(baseline.size() + runs.size());
  for (const Log& log : baseline) logs.push_back(&log);
  for (const Run& each : runs) {
    if (!each.failure.empty()) continue;
    logs.push_back(&each.log);
    run_of.push_back(&each);
  }
  const Comparison comparison(logs, static_cast<int>(baseline.size()));
  for (std::size_t n = baseline.size(); n < logs.size(); ++n) {
    Run& compared = runs[run_of[n] - runs.data()];
    compared.departure = comparison.departures[n];
    compared.unmatched = comparison.unmatched[n];
    if (compared.unmatched == compared.log.checkpoints.size())
      compared.failure = "no other run has its boxes, so nothing of it was compared; add --repeat 2";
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
  std::cout << (runs.size() > 1    ? "\nAll " + std::to_string(runs.size()) + " runs agree"
                : baseline.empty() ? "\nThe run is whole"
                                   : "\nThe run agrees")
            << (baseline.empty() ? "" : " with the baseline") << ".\n";
  if (!options.save_baseline.empty())
    save_text(options.save_baseline, baseline_of(representatives({logs.begin() + std::ssize(baseline), logs.end()})));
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
