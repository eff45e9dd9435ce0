#pragma once

#include <map>
#include <string>
#include <vector>

namespace Ensemble {

using Environment = std::map<std::string, std::string>;

/// From now on Ctrl-C, SIGTERM and SIGHUP end the running program first, and orphans become our children.
void take_charge_of_children();
bool was_interrupted();

/// Runs a command with no shell, with its output in a file. Returns why it failed, or nothing. None of the processes
/// that it started is left. A timeout of zero is none.
std::string run_process(const std::vector<std::string>& command, const Environment& added, const std::string& output,
                        double timeout);

}  // namespace Ensemble
