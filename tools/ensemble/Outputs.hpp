#pragma once

#include "Options.hpp"

namespace Ensemble {

/// Before the runs, which may take hours, throws for an output that cannot be written or would replace a baseline.
/// It empties an old JUnit report, which must not speak for this ensemble.
void prepare_outputs(const Options& options);

/// By default it is a new one in the working folder, which the nodes of a cluster share.
std::string folder_for_logs(const Options& options);

}  // namespace Ensemble
