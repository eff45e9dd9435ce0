#include "density/Input.hpp"

#include <SameSum/support/Error.hpp>
#include <algorithm>

#include "common/Random.hpp"

namespace Density {
namespace {

/// Clumps strung along random walks, over a thin background. Every product is a std::fma or stands alone, so the
/// particles have the same bits under any compiler flags.
std::vector<Examples::PointMass> clustered(int count, double origin, double size) {
  Examples::Random random(2027);
  std::vector<std::array<double, 4>> clumps;
  for (int filament = 0; filament < 9; ++filament) {
    std::array<double, 4> clump{random.uniform(), random.uniform(), random.uniform(), 0};
    const std::array<double, 3> heading{random.bell(), random.bell(), random.bell()};
    for (int step = 0; step < 24; ++step) {
      for (int d = 0; d < 3; ++d) clump[d] = std::fma(heading[d] + random.bell(), 0.02, clump[d]);
      clump[3] = std::fma(random.uniform(), 0.02, 0.004);
      clumps.push_back(clump);
    }
  }
  std::vector<Examples::PointMass> particles(count);
  for (auto& particle : particles) {
    const bool is_background = random.between(0, 19) == 0;
    const auto& clump = clumps[random.between(0, random.between(0, static_cast<int>(clumps.size()) - 1))];
    for (int d = 0; d < 3; ++d) {
      const double x = is_background ? random.uniform() : std::fma(random.bell(), clump[3], clump[d]);
      particle.position[d] = std::fma(x - std::floor(x), size, origin);
    }
    particle.mass = (0.5 + random.uniform()) / count;
  }
  return particles;
}

}  // namespace

Input load_input(const Options& options) {
  if (options.particles.empty())
    return {clustered(options.count, options.origin, options.size.value_or(1)), options.size.value_or(1)};

  Input input{Examples::read_particles(options.particles), options.size.value_or(1)};
  double farthest = 0;
  for (const auto& particle : input.particles)
    farthest =
        std::max(farthest, *std::max_element(particle.position.begin(), particle.position.end()) - options.origin);
  if (!options.size && farthest > 0) input.size = std::ldexp(2.0, std::ilogb(std::nextafter(farthest, 0.0)));
  for (const auto& particle : input.particles)
    for (const double x : particle.position)
      if (x < options.origin || x > options.origin + input.size)
        throw std::runtime_error(SameSum::Impl::text(options.particles, ", line ", particle.line, ": ", x,
                                                     " is outside the domain, from ", options.origin, " to ",
                                                     options.origin + input.size, "; set --origin and --size"));
  return input;
}

}  // namespace Density
