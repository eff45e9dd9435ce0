#include "advection/Level.hpp"

namespace Advection {
namespace {

constexpr double wind_x = 1;
constexpr double wind_y = 0.5;

/// The flux from `upwind` to `downwind`, with the lesser of the two slopes there.
KOKKOS_FUNCTION double flux(double wind, double behind, double upwind, double downwind) {
  const double back = upwind - behind;
  const double ahead = downwind - upwind;
  const double slope = back * ahead <= 0 ? 0 : Kokkos::abs(back) < Kokkos::abs(ahead) ? back : ahead;
  return wind * (upwind + 0.5 * (1 - wind * Level::courant) * slope);
}

/// Calls `work(block, i, j)` for i and j from `first` to before `last`.
template <class Work>
void for_each_point(const char* label, const Level& level, int first, int last, const Work& work) {
  const auto blocks = static_cast<int>(level.layout.local_boxes().size());
  if (blocks > 0)
    Kokkos::parallel_for(
        label, Kokkos::MDRangePolicy<Kokkos::Rank<3>>(level.exec, {0, first, first}, {blocks, last, last}), work);
}

}  // namespace

Blocks::Blocks(const SameSum::Layout<2>& layout, int side, int ghosts, SameSum::Centering centering)
    : values("blocks", layout.local_boxes().size(), side + 2 * ghosts + 1, side + 2 * ghosts + 1),
      field(layout, values, ghosts, centering) {}

Level::Level(const SameSum::Layout<2>& boxes, int block_side)
    : side(block_side),
      layout(boxes),
      tracer(layout, side, ghosts),
      flux_x(layout, side, 0, SameSum::Centering::face(0)),
      flux_y(layout, side, 0, SameSum::Centering::face(1)),
      boundary(exec, layout) {}

void Level::start() {
  const auto on_host = Kokkos::create_mirror_view(tracer.values);
  const double cells = layout.domain().hi[0] + 1;
  for (std::size_t b = 0; b < layout.local_boxes().size(); ++b) {
    const auto corner = layout.box(layout.local_boxes()[b]).lo;
    for (int i = 0; i < side; ++i) {
      for (int j = 0; j < side; ++j) {
        const double x = (corner[0] + i + 0.5) / cells - 0.5;
        const double y = (corner[1] + j + 0.5) / cells - 0.5;
        on_host(b, i + ghosts, j + ghosts) = x * x + y * y < 0.04 ? 1 : 0.1;
      }
    }
  }
  Kokkos::deep_copy(tracer.values, on_host);
  SameSum::fill_boundary(exec, boundary, tracer.field);
}

void Level::advance() {
  const auto u = tracer.values;
  const auto fx = flux_x.values;
  const auto fy = flux_y.values;
  for_each_point(
      "fluxes", *this, 0, side + 1, KOKKOS_LAMBDA(int b, int i, int j) {
        fx(b, i, j) = flux(wind_x, u(b, i, j + ghosts), u(b, i + 1, j + ghosts), u(b, i + 2, j + ghosts));
        fy(b, i, j) = flux(wind_y, u(b, i + ghosts, j), u(b, i + ghosts, j + 1), u(b, i + ghosts, j + 2));
      });
  for_each_point(
      "advance", *this, 0, side, KOKKOS_LAMBDA(int b, int i, int j) {
        u(b, i + ghosts, j + ghosts) -= courant * ((fx(b, i + 1, j) - fx(b, i, j)) + (fy(b, i, j + 1) - fy(b, i, j)));
      });
}

void Level::take_from(const Blocks& under, bool ghosts_only) {
  const auto u = tracer.values;
  const auto coarse = under.values;
  const int end = ghosts + side;
  for_each_point(
      "interpolate", *this, 0, end + ghosts, KOKKOS_LAMBDA(int b, int i, int j) {
        const bool is_ghost = i < ghosts || j < ghosts || i >= end || j >= end;
        if (is_ghost == ghosts_only) u(b, i, j) = coarse(b, i / 2, j / 2);
      });
}

std::vector<int> Level::steep_blocks() const {
  const auto u = tracer.values;
  const Kokkos::View<int*> is_steep("steep", u.extent(0));
  for_each_point(
      "tag", *this, 0, side + 2 * ghosts - 1, KOKKOS_LAMBDA(int b, int i, int j) {
        if (Kokkos::abs(u(b, i + 1, j) - u(b, i, j)) + Kokkos::abs(u(b, i, j + 1) - u(b, i, j)) > 0.05)
          Kokkos::atomic_store(&is_steep(b), 1);
      });
  const auto on_host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), is_steep);
  return {on_host.data(), on_host.data() + on_host.size()};
}

}  // namespace Advection
