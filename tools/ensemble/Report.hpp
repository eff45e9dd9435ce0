#pragma once

#include "Comparison.hpp"
#include "Run.hpp"

namespace Ensemble {

/// How a run went, in a few words.
std::string verdict_of(const Run& run);

std::string table_of(const std::vector<Run>& runs);

/// Where logs first part, who agrees with whom, and by how much. `runs` has null for the logs of a baseline.
std::string account_of(const Split& split, const std::vector<const Log*>& logs, const std::vector<const Run*>& runs);

std::string account_of_failure(const Run& run);

std::string junit_of(const std::string& program, const std::vector<Run>& runs, const std::string& account);

}  // namespace Ensemble
