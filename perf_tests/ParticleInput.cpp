#include "ParticleInput.hpp"

#include <numeric>

#include "common/Boxes.hpp"
#include "common/Random.hpp"
#include "common/Runtime.hpp"

namespace Bench {
namespace {

using Box = SameSum::Box<3>;
using Position = std::array<double, 3>;

SameSum::Layout<3> layout_of(const ParticleSettings& settings, int box_size) {
  const int ranks = Examples::world_size();
  if (ranks > settings.cells) throw std::runtime_error("a deposit case needs at least as many cells a side as ranks");
  const Box domain = Examples::cube<3>(settings.cells);
  std::vector<Box> boxes;
  std::vector<int> owners;
  for (int rank = 0; rank < ranks; ++rank) {
    Box slab = domain;
    slab.lo[2] = settings.cells * rank / ranks;
    slab.hi[2] = settings.cells * (rank + 1) / ranks - 1;
    for (const Box& box : Examples::chop(slab, box_size)) boxes.push_back(box);
    owners.resize(boxes.size(), rank);
  }
  return {MPI_COMM_WORLD, domain, {true, true, true}, boxes, owners};
}

/// The mean density is 1. When clustered, nine tenths of the mass lie in 8 clumps, each a 32nd of the domain wide.
class Density {
 public:
  explicit Density(const ParticleSettings& settings) : is_clustered_(settings.is_clustered) {
    Examples::Random random(7);
    for (auto& clump : profiles_) {
      for (auto& profile : clump) {
        const double centre = random.uniform();
        for (int i = 0; i < settings.cells; ++i)
          profile.push_back(
              std::exp(-0.5 * std::pow(32 * std::remainder((i + 0.5) / settings.cells - centre, 1.0), 2)));
        const double mean = std::accumulate(profile.begin(), profile.end(), 0.0) / settings.cells;
        for (double& value : profile) value /= mean;
      }
    }
  }

  double operator()(int i, int j, int k) const {
    if (!is_clustered_) return 1;
    double density = 0.1;
    for (const auto& clump : profiles_) density += 0.9 / 8 * clump[0][i] * clump[1][j] * clump[2][k];
    return density;
  }

 private:
  bool is_clustered_;
  std::array<std::array<std::vector<double>, 3>, 8> profiles_;
};

/// Appends a Poisson number of particles for each cell, x fastest. Positions are in cells.
void populate(const Box& cells, double per_cell, const Density& density, Examples::Random& random, double& due,
              std::vector<Position>& particles) {
  for (int k = cells.lo[2]; k <= cells.hi[2]; ++k)
    for (int j = cells.lo[1]; j <= cells.hi[1]; ++j)
      for (int i = cells.lo[0]; i <= cells.hi[0]; ++i)
        for (due += per_cell * density(i, j, k); due > 0; due += std::log(1 - random.uniform()))
          particles.push_back(
              {i + 0.999999 * random.uniform(), j + 0.999999 * random.uniform(), k + 0.999999 * random.uniform()});
}

}  // namespace

SameSum::Field<double, 3> field_of(const SameSum::Layout<3>& layout, const ParticleSettings& settings) {
  std::vector<Kokkos::View<double****, Kokkos::LayoutLeft>> views;
  for (const int box : layout.local_boxes()) {
    const auto points = [&](int d) {
      const bool is_nodal =
          std::any_of(settings.centering.begin(), settings.centering.end(), [&](auto c) { return c.is_nodal(d); });
      return Examples::extent(layout.box(box), d) + (is_nodal ? 1 : 0);
    };
    views.emplace_back("box", points(0), points(1), points(2), settings.components);
  }
  return {layout, views, 0, settings.centering};
}

ParticleSettings::ParticleSettings(Case& given)
    : cells(given.small_number("cells", 96, 1, 4096)),
      box(given.small_number("box", 32, 1, 4096)),
      per_cell(given.small_number("ppc", 8, 0, 1 << 20)),
      arrangement(given.choice("arrangement", {"tile", "cell", "random"})),
      is_clustered(given.number("clustered", 0, 0, 1) == 1),
      moved_percent(given.small_number("moved", 0, 0, 100)),
      spread(given.small_number("spread", 0, 0, 900)),
      has_one_list(given.choice("lists", arrangement == "random" ? std::vector<std::string>{"rank", "box"}
                                                                 : std::vector<std::string>{"box", "rank"}) == "rank") {
  if (const auto particles = given.number("particles", -1, 0, 1 << 30); particles >= 0)
    per_cell = static_cast<double>(particles) / std::pow(cells, 3);
}

ParticleInput::ParticleInput(const ParticleSettings& chosen)
    : settings(chosen),
      slabs(layout_of(chosen, chosen.cells)),
      layout(layout_of(chosen, chosen.box)),
      geometry{{0, 0, 0}, {1.0 / chosen.cells, 1.0 / chosen.cells, 1.0 / chosen.cells}},
      field(field_of(layout, chosen)) {
  Examples::Random random(Examples::world_rank());
  const Density density(settings);
  std::vector<Position> particles;
  particles.reserve(
      static_cast<std::size_t>(1.01 * settings.per_cell * std::pow(settings.cells, 3) / Examples::world_size()));
  double due = 0;
  for (const int box : layout.local_boxes()) {
    for (const Box& group : Examples::chop(layout.box(box), settings.arrangement == "tile" ? 8 : settings.box)) {
      const auto first = std::ssize(particles);
      populate(group, settings.per_cell, density, random, due, particles);
      if (settings.arrangement != "cell") random.shuffle(particles.begin() + first, particles.end());
    }
    first_of_box.push_back(particles.size());
  }
  if (settings.arrangement == "random" && settings.has_one_list) random.shuffle(particles.begin(), particles.end());

  positions = Columns("positions", particles.size(), 3);
  weights = Columns("weights", particles.size(), settings.weights + settings.steps);
  const auto host_positions = Kokkos::create_mirror_view(positions);
  const auto host_weights = Kokkos::create_mirror_view(weights);
  for (std::size_t p = 0; p < particles.size(); ++p) {
    if (settings.moved_percent > 0 && random.between(1, 100) <= settings.moved_percent) {
      const int way = random.between(0, 5);
      particles[p][way / 2] += way % 2 == 0 ? 1 : -1;
    }
    for (int d = 0; d < 3; ++d) host_positions(p, d) = particles[p][d] / settings.cells;
    for (int c = 0; c < settings.weights; ++c)
      host_weights(p, c) =
          (0.5 + random.uniform()) * (settings.spread > 0 ? std::ldexp(1.0, random.between(0, settings.spread)) : 1);
    for (int d = 0; d < settings.steps; ++d) host_weights(p, settings.weights + d) = 0.5 * random.uniform() - 0.25;
  }
  Kokkos::deep_copy(positions, host_positions);
  Kokkos::deep_copy(weights, host_weights);
}

std::vector<std::pair<std::size_t, std::size_t>> ParticleInput::lists() const {
  if (settings.has_one_list) return {{0, positions.extent(0)}};
  std::vector<std::pair<std::size_t, std::size_t>> rows;
  for (std::size_t box = 0; box + 1 < first_of_box.size(); ++box)
    rows.emplace_back(first_of_box[box], first_of_box[box + 1]);
  return rows;
}

SlabMesh::SlabMesh(const ParticleInput& input, int ghosts)
    : field_(wrap(input, ghosts)), plan_(Exec(), input.slabs, {.src = ghosts}) {}

SameSum::Field<double, 3> SlabMesh::wrap(const ParticleInput& input, int ghosts) {
  const Box slab = input.slabs.box(Examples::world_rank());
  const auto points = [&](int d) { return std::int64_t{Examples::extent(slab, d)} + 2 * std::int64_t{ghosts} + 1; };
  index = {0, points(0), points(0) * points(1), points(0) * points(1) * points(2)};
  index.origin = index(ghosts - slab.lo[0], ghosts - slab.lo[1], ghosts - slab.lo[2], 0);
  values = Kokkos::View<double*>("slab", index.component * input.settings.components);
  const SameSum::BoxData<double, 3> data{
      values.data(), {1, index.row, index.plane}, ghosts, input.settings.components, index.component};
  return {input.slabs, std::vector{data}, input.settings.centering};
}

}  // namespace Bench
