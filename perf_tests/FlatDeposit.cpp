// Deposits in one and two dimensions, from structs of floats, into floats whose components are adjacent.
#include <Kokkos_ScatterView.hpp>
#include <SameSum.hpp>

#include "Case.hpp"
#include "common/Boxes.hpp"
#include "common/Random.hpp"

namespace Bench {
namespace {

struct FlatSettings {
  int cells;
  int box;
  int per_cell;
  int components;
};

/// In the order of their cells.
template <int Dim>
struct Structs {
  struct Particle {
    float position[Dim];
    float velocity[3];
    float weight;
  };
  Kokkos::View<Particle*> all;

  [[nodiscard]] std::size_t size() const { return all.size(); }
  [[nodiscard]] KOKKOS_FUNCTION float position(std::int64_t i, int d) const { return all(i).position[d]; }
  [[nodiscard]] KOKKOS_FUNCTION float weight(std::int64_t i, int component) const {
    return all(i).weight * static_cast<float>(component + 1);
  }
};

template <int Dim>
struct FlatInput {
  explicit FlatInput(const FlatSettings& settings)
      : cells(settings.cells),
        components(settings.components),
        boxes(Examples::chop(Examples::cube<Dim>(cells), settings.box)),
        layout(MPI_COMM_SELF, Examples::cube<Dim>(cells), periodic(), boxes, std::vector<int>(boxes.size())),
        values("values", std::int64_t{cells} * (Dim == 2 ? cells : 1) * components),
        particles{decltype(particles.all)("particles", values.size() / components * settings.per_cell)},
        field(wrap()) {
    const auto on_host = Kokkos::create_mirror_view(particles.all);
    Examples::Random random(1);
    for (std::size_t p = 0; p < on_host.size(); ++p) {
      for (std::size_t d = 0, cell = p / settings.per_cell; d < Dim; ++d, cell /= cells)
        on_host(p).position[d] = static_cast<float>(static_cast<double>(cell % cells) + 0.9 * random.uniform());
      on_host(p).weight = static_cast<float>(0.5 + random.uniform());
    }
    Kokkos::deep_copy(particles.all, on_host);
  }

  static std::array<bool, Dim> periodic() {
    std::array<bool, Dim> all{};
    all.fill(true);
    return all;
  }

  /// The boxes are parts of one array.
  [[nodiscard]] SameSum::Field<float, Dim> wrap() const {
    std::vector<SameSum::BoxData<float, Dim>> parts;
    for (const auto& box : boxes) {
      auto& part = parts.emplace_back(SameSum::BoxData<float, Dim>{values.data(), {}, 0, components, 1});
      for (int d = 0; d < Dim; ++d)
        part.first += box.lo[d] * (part.strides[d] = std::int64_t{components} * (d == 0 ? 1 : cells));
    }
    return {layout, parts, SameSum::Centering::cell()};
  }

  int cells;
  int components;
  std::vector<SameSum::Box<Dim>> boxes;
  SameSum::Layout<Dim> layout;
  Kokkos::View<float*> values;
  Structs<Dim> particles;
  SameSum::Field<float, Dim> field;
};

template <int Dim>
struct FlatCloudInCell {
  Structs<Dim> particles;
  Kokkos::Experimental::ScatterView<float*> scatter;
  int cells;
  int components;

  KOKKOS_FUNCTION void operator()(std::int64_t p) const {
    const auto access = scatter.access();
    int index[2][2] = {};
    float share[2][2] = {{1, 0}, {1, 0}};
    for (int d = 0; d < Dim; ++d) {
      const float place = particles.position(p, d) + 0.5F;
      const auto upper = static_cast<int>(place);
      index[d][0] = upper == 0 ? cells - 1 : upper - 1;
      index[d][1] = upper == cells ? 0 : upper;
      share[d][1] = place - static_cast<float>(upper);
      share[d][0] = 1 - share[d][1];
    }
    for (int n = 0; n < 1 << Dim; ++n)
      for (int c = 0; c < components; ++c)
        access((std::int64_t{index[1][n / 2]} * cells + index[0][n % 2]) * components + c) +=
            particles.weight(p, c) * share[1][n / 2] * share[0][n % 2];
  }
};

template <int Dim>
void add_flat_variants(const Case& given, const FlatSettings& settings) {
  using Exec = Kokkos::DefaultExecutionSpace;
  const LazyInput<FlatInput<Dim>, FlatSettings> lazy(settings);
  add_variant(given, "auto", [=] {
    const auto& input = lazy.get();
    SameSum::Geometry<Dim> geometry;
    geometry.spacing.fill(1);
    const auto plan = std::make_shared<SameSum::DepositPlan<Dim, SameSum::BSpline<1>>>(Exec(), input.layout, geometry,
                                                                                       SameSum::BSpline<1>{});
    return Prepared{[=, &input] { SameSum::deposit(Exec(), *plan, input.particles, input.field); },
                    [=] { return plan->bytes(); }};
  });
  add_variant(given, "scatter_view", [=] {
    const auto& input = lazy.get();
    FlatCloudInCell<Dim> kernel{input.particles, Kokkos::Experimental::ScatterView<float*>(input.values), input.cells,
                                input.components};
    return Prepared{[=, &input]() mutable {
      kernel.scatter.reset_except(input.values);
      Kokkos::parallel_for("scatter_view", input.particles.size(), kernel);
      kernel.scatter.contribute_into(input.values);
    }};
  });
}

}  // namespace

void add_flat_deposit_case(Case& given) {
  const bool is_plane = given.number("dims", 2, 1, 2) == 2;
  const FlatSettings settings{given.small_number("cells", 1024, 1, is_plane ? 1 << 14 : 1 << 20),
                              given.small_number("box", 128, 1, 1 << 20), given.small_number("ppc", 8, 0, 1 << 20),
                              given.small_number("comps", 1, 1, 64)};
  is_plane ? add_flat_variants<2>(given, settings) : add_flat_variants<1>(given, settings);
}

}  // namespace Bench
