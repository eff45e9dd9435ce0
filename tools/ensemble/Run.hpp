#pragma once

#include "Log.hpp"
#include "Options.hpp"
#include "Process.hpp"

namespace Ensemble {

struct Run {
  Setting setting;
  Log log;
  std::string output;  // a path
  double seconds = 0;
  std::string failure{};  // why it does not count, or nothing
  std::optional<std::size_t> departure{};
  std::string caveat{};  // what was not compared
};

/// What lets more ranks and threads than cores run on one machine, less what the user has set.
Environment shared_cores();

/// `stem` is the path of its files, less their endings.
Run perform(const Setting& setting, const std::string& stem, double timeout);

/// A line for a shell.
std::string command_of(const Run& run);

/// The last lines that it printed.
std::string output_of(const Run& run);

}  // namespace Ensemble
