#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace Ensemble {

using Words = std::vector<std::string>;

struct Options {
  std::vector<int> ranks{1, 2};
  std::vector<int> threads{1, 2};
  int repeat = 1;
  std::vector<std::pair<std::string, Words>> varied;
  Words launcher;
  Words command;
  double timeout = 3600;
  std::string logs;
  std::string baseline;
  std::string save_baseline;
  std::string junit;
};

/// Nothing after --help or --version. Throws on wrong usage.
std::optional<Options> parse_options(int argc, char** argv);

/// One combination.
struct Setting {
  std::string name;
  int ranks;
  int threads;
  Words command;  // with the launcher
};

std::vector<Setting> settings_of(const Options& options);

}  // namespace Ensemble
