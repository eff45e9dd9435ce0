#pragma once

#include "common/AmrexFiles.hpp"
#include "density/Options.hpp"

namespace Density {

struct Input {
  std::vector<Examples::PointMass> particles;
  double size;  // of the domain
};

/// Every rank gets all particles.
Input load_input(const Options& options);

}  // namespace Density
