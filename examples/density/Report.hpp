#pragma once

#include <vector>

#include "density/Options.hpp"

namespace Density {

/// A value for each cell of the domain, x fastest.
using Grid = std::vector<double>;

/// Prints the results, and writes the files that the options ask for.
void report(const Options& options, const Grid& density);

}  // namespace Density
