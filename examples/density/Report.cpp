#include "density/Report.hpp"

#include <algorithm>
#include <bit>

#include <cmath>
#include <cstdio>
#include <fstream>
#include <numeric>

#include "common/Picture.hpp"

namespace Density {
namespace {

std::streamsize bytes_of(const Grid& grid) { return static_cast<std::streamsize>(grid.size() * sizeof(double)); }

/// One where the file has other bits, and zero elsewhere.
Grid differences(const Grid& density, const std::string& path) {
  Grid other(density.size());
  std::ifstream in(path, std::ios::binary);
  if (!in) throw std::runtime_error("cannot read " + path);
  if (!in.read(reinterpret_cast<char*>(other.data()), bytes_of(other)) || in.peek() != EOF)
    throw std::runtime_error(path + " does not hold " + std::to_string(other.size()) +
                             " cells; save it with the same --cells");
  for (std::size_t cell = 0; cell < other.size(); ++cell)
    other[cell] = std::bit_cast<std::uint64_t>(other[cell]) != std::bit_cast<std::uint64_t>(density[cell]) ? 1 : 0;
  return other;
}

/// The sums along z, on a scale from their least to their greatest.
Examples::Panel projected(const Grid& grid, int side, Examples::Panel::Palette palette, bool is_logarithmic) {
  std::vector<double> sums(static_cast<std::size_t>(side) * side);
  for (std::size_t cell = 0; cell < grid.size(); ++cell) sums[cell % sums.size()] += std::abs(grid[cell]);
  const double top = *std::max_element(sums.begin(), sums.end());
  if (top == 0 || !std::isfinite(top)) return {side, std::vector<double>(sums.size()), palette};
  for (double& sum : sums) sum = is_logarithmic ? std::log(sum / top + 0.002) : sum;
  const double least = is_logarithmic ? *std::min_element(sums.begin(), sums.end()) : 0;
  const double range = *std::max_element(sums.begin(), sums.end()) - least;
  for (double& sum : sums) sum = range > 0 ? (sum - least) / range : 1;
  return {side, sums, palette};
}

}  // namespace

void report(const Options& options, const Grid& density) {
  std::vector panels{projected(density, options.cells, Examples::Panel::Fire, true)};
  if (!options.compare.empty()) {
    const Grid differing = differences(density, options.compare);
    std::printf("%-13s %.0f of %zu cells\n", "differing", std::accumulate(differing.begin(), differing.end(), 0.0),
                differing.size());
    panels.push_back(projected(differing, options.cells, Examples::Panel::Ice, false));
  }
  if (!options.save.empty() && !std::ofstream(options.save, std::ios::binary)
                                    .write(reinterpret_cast<const char*>(density.data()), bytes_of(density))
                                    .flush())
    throw std::runtime_error("cannot write " + options.save);
  if (!options.png.empty()) Examples::save_png(options.png, panels);
}

}  // namespace Density
