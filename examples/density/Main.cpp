// samesum-density: deposits particles on a many-box mesh, and sums the ghosts of a field of partial sums.
#include <SameSum.hpp>
#include <cstdio>

#include "common/Boxes.hpp"
#include "common/Random.hpp"
#include "common/Runtime.hpp"
#include "density/Input.hpp"
#include "density/Report.hpp"

namespace Density {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using BoxView = Kokkos::View<double***, Kokkos::LayoutLeft>;
using Masses = std::vector<Examples::PointMass>;

/// Collective.
void print(const char* name, const SameSum::Field<double, 3>& field) {
  const std::string fingerprint = to_string(SameSum::fingerprint(Exec(), field));
  const double mass = SameSum::sum(Exec(), field);
  if (Examples::world_rank() == 0) std::printf("%-13s fingerprint %s  mass %.12g\n", name, fingerprint.c_str(), mass);
}

class Mesh {
 public:
  Mesh(const Options& options, double size) : options_(options), layout_(layout_of(options)) {
    geometry_.origin.fill(options.origin);
    geometry_.spacing.fill(size / options.cells);
  }

  /// The particles of each of this rank's boxes.
  [[nodiscard]] std::vector<Masses> share_of(const Masses& all) const {
    const auto& local = layout_.local_boxes();
    const int boxes_a_side = (options_.cells - 1) / options_.box + 1;
    std::vector<Masses> by_box(local.size());
    for (const auto& particle : all) {
      int box = 0;
      for (int d = 2; d >= 0; --d)
        box = box * boxes_a_side + std::min(static_cast<int>(in_cells(particle, d)), options_.cells - 1) / options_.box;
      if (layout_.owner(box) == Examples::world_rank()) by_box[box - local.front()].push_back(particle);
    }
    return by_box;
  }

  [[nodiscard]] Grid deposit(std::vector<Masses> by_box, SameSum::Recorder& recorder) const {
    std::vector<Kokkos::View<double**>> tables;
    std::vector<SameSum::Particles<double, double, Exec::memory_space>> lists;
    Examples::Random random(options_.shuffle);
    for (Masses& masses : by_box) {
      if (options_.shuffle != 0) random.shuffle(masses.begin(), masses.end());
      const auto& table = tables.emplace_back("particles", masses.size(), 4);
      const auto host = Kokkos::create_mirror_view(table);
      for (std::size_t p = 0; p < masses.size(); ++p)
        for (int column = 0; column < 4; ++column)
          host(p, column) = column < 3 ? masses[p].position[column] : masses[p].mass;
      Kokkos::deep_copy(table, host);
      lists.emplace_back(table, Kokkos::subview(table, Kokkos::ALL, 3));
    }

    const auto views = allocate(0);
    SameSum::DepositPlan plan(Exec(), layout_, geometry_, SameSum::BSpline<1>{}, {.strategy = options_.strategy});
    const SameSum::Field density(layout_, views);
    SameSum::deposit(Exec(), plan, lists, density, options_.op);
    recorder.record(Exec(), "deposit", 0, density);
    print("deposit", density);
    return gather(views);
  }

  /// Each box shares its particles among the 8 cells nearest to each, ghosts included, as a host code would.
  void sum_partial_sums(const std::vector<Masses>& by_box, SameSum::Recorder& recorder) const {
    constexpr int ghosts = 1;
    const auto views = allocate(ghosts);
    for (std::size_t local = 0; local < views.size(); ++local) {
      const auto box = layout_.box(layout_.local_boxes()[local]);
      const auto host = Kokkos::create_mirror_view(views[local]);
      for (const auto& particle : by_box[local]) {
        const auto first = [&](int d) {
          return static_cast<int>(std::floor(in_cells(particle, d) - 0.5)) - box.lo[d] + ghosts;
        };
        for (int corner = 0; corner < 8; ++corner)
          host(first(0) + corner % 2, first(1) + corner / 2 % 2, first(2) + corner / 4) += particle.mass / 8;
      }
      Kokkos::deep_copy(views[local], host);
    }

    SameSum::BoundaryPlan plan(Exec(), layout_, {.src = ghosts, .strategy = options_.strategy});
    const SameSum::Field sums(layout_, views, ghosts);
    SameSum::sum_boundary(Exec(), plan, sums, options_.op);
    recorder.record(Exec(), "sum_boundary", 0, sums, SameSum::Compare::OnEqualBoxes);
    print("sum_boundary", sums);
  }

  [[nodiscard]] int box_count() const { return layout_.box_count(); }

 private:
  static SameSum::Layout<3> layout_of(const Options& options) {
    if ((options.cells - 1) / options.box >= 64)
      throw std::runtime_error("the demo takes at most 64 boxes a side; raise --box");
    const auto domain = Examples::cube<3>(options.cells);
    const auto boxes = Examples::chop(domain, options.box);
    return {MPI_COMM_WORLD,
            domain,
            {true, true, true},
            boxes,
            Examples::owners_in_order(boxes.size(), Examples::world_size())};
  }

  [[nodiscard]] double in_cells(const Examples::PointMass& particle, int d) const {
    return (particle.position[d] - geometry_.origin[d]) / geometry_.spacing[d];
  }

  [[nodiscard]] std::vector<BoxView> allocate(int ghosts) const {
    std::vector<BoxView> views;
    for (const int box : layout_.local_boxes()) {
      const auto points = [&](int d) { return Examples::extent(layout_.box(box), d) + 2 * ghosts; };
      views.emplace_back("box", points(0), points(1), points(2));
    }
    return views;
  }

  /// To rank 0. A cell has one owner, so or-ing the ranks' bits changes none.
  [[nodiscard]] Grid gather(const std::vector<BoxView>& views) const {
    const auto side = static_cast<std::size_t>(options_.cells);
    Grid own(side * side * side);
    for (std::size_t local = 0; local < views.size(); ++local) {
      const auto [lo, hi] = layout_.box(layout_.local_boxes()[local]);
      const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), views[local]);
      for (int k = lo[2]; k <= hi[2]; ++k)
        for (int j = lo[1]; j <= hi[1]; ++j)
          for (int i = lo[0]; i <= hi[0]; ++i) own[i + side * (j + side * k)] = host(i - lo[0], j - lo[1], k - lo[2]);
    }
    Grid all(own.size());
    MPI_Reduce(own.data(), all.data(), static_cast<int>(own.size()), MPI_UINT64_T, MPI_BOR, 0, MPI_COMM_WORLD);
    return all;
  }

  Options options_;
  SameSum::Layout<3> layout_;
  SameSum::Geometry<3> geometry_;
};

int run(int argc, char** argv) {
  const bool prints = Examples::world_rank() == 0;
  const auto options = parse_options(argc, argv, prints);
  if (!options) return 0;
  const Input input = load_input(*options);
  const Mesh mesh(*options, input.size);
  const auto by_box = mesh.share_of(input.particles);
  if (prints)
    std::printf("%zu particles in a periodic cube from %g to %g: %d cells a side, %d boxes, %d ranks, %s\n",
                input.particles.size(), options->origin, options->origin + input.size, options->cells, mesh.box_count(),
                Examples::world_size(), Exec::name());
  SameSum::Recorder recorder(MPI_COMM_WORLD);
  const Grid density = mesh.deposit(by_box, recorder);
  mesh.sum_partial_sums(by_box, recorder);
  Examples::on_first_rank([&] { report(*options, density); });
  return 0;
}

}  // namespace
}  // namespace Density

int main(int argc, char** argv) {
  return Examples::run_program(argc, argv, [&] { return Density::run(argc, argv); });
}
