#include "Outputs.hpp"

#include <unistd.h>

#include <cstring>
#include <filesystem>

namespace Ensemble {
namespace {

namespace fs = std::filesystem;

fs::path resolved(const std::string& path) { return fs::weakly_canonical(fs::absolute(path)); }

void require_writable(const std::string& path) {
  if (path.empty()) return;
  const fs::path place = fs::exists(path) ? fs::path(path) : fs::absolute(path).parent_path() / ".";
  if (fs::is_directory(path) || access(place.c_str(), W_OK) != 0)
    throw std::runtime_error("cannot write " + path + ": " +
                             (fs::is_directory(path) ? "it is a folder" : std::strerror(errno)));
}

void require_spared(const std::string& baseline, const Options& options) {
  if (baseline.empty()) return;
  const fs::path file = resolved(baseline);
  if (!options.junit.empty() && file == resolved(options.junit))
    throw std::runtime_error("--junit would overwrite the baseline " + baseline + "; give it another name");
  if (!options.logs.empty() && file.parent_path() == resolved(options.logs) &&
      file.filename().string().starts_with("run-"))
    throw std::runtime_error("the runs would overwrite the baseline; move it out of " + options.logs);
}

}  // namespace

void prepare_outputs(const Options& options) {
  if (std::error_code error; !options.logs.empty() && !fs::create_directories(options.logs, error) && error)
    throw std::runtime_error("cannot make the folder " + options.logs + ": " + error.message());
  require_spared(options.baseline, options);
  require_spared(options.save_baseline, options);
  require_writable(options.junit);
  if (fs::is_regular_file(options.junit)) fs::resize_file(options.junit, 0);
  require_writable(options.save_baseline);
}

std::string folder_for_logs(const Options& options) {
  if (!options.logs.empty()) return options.logs;
  std::string name = "samesum-logs-XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    throw std::runtime_error(std::string("cannot make a folder for the logs here: ") + std::strerror(errno) +
                             "; give --logs");
  return name;
}

}  // namespace Ensemble
