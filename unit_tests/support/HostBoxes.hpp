#pragma once

#include <SameSum.hpp>
#include <vector>

#include "support/TestMesh.hpp"

namespace Tests {

using Exec = Kokkos::DefaultExecutionSpace;

inline constexpr std::array exchange_strategies{SameSum::Strategy::Auto, SameSum::Strategy::Coloring,
                                                SameSum::Strategy::GatherSort, SameSum::Strategy::PerBox};

template <class T>
Kokkos::View<T*> to_device(const std::vector<T>& values) {
  Kokkos::View<T*> view(Kokkos::view_alloc(Kokkos::WithoutInitializing, "values"), values.size());
  Kokkos::deep_copy(view, Kokkos::View<const T*, Kokkos::HostSpace>(values.data(), values.size()));
  return view;
}

template <class T>
std::vector<T> to_host(const Kokkos::View<T*>& view) {
  std::vector<T> values(view.size());
  Kokkos::deep_copy(Kokkos::View<T*, Kokkos::HostSpace>(values.data(), values.size()), view);
  return values;
}

/// The values of every box of a layout, ghosts included: x fastest, and the component slowest.
template <class T>
using BoxValues = std::vector<std::vector<T>>;

/// This rank's share of some BoxValues, on the device.
template <class T, int Dim>
class DeviceBoxes {
 public:
  DeviceBoxes(const SameSum::Layout<Dim>& layout, const BoxValues<T>& values, const SameSum::Widths<Dim>& ghosts,
              SameSum::Centering shape, int components = 1)
      : layout_(layout), values_(values) {
    for (const int number : layout.local_boxes()) {
      SameSum::BoxData<T, Dim> data{views_.emplace_back(to_device(values[number])).data(), {}, ghosts, components, 1};
      for (int d = 0; d < Dim; ++d) {
        const auto box = layout.box(number);
        data.strides[d] = data.component_stride;
        data.component_stride *=
            box.hi[d] - box.lo[d] + 1 + (shape.is_nodal(d) ? 1 : 0) + ghosts.low[d] + ghosts.high[d];
      }
      boxes_.push_back(data);
    }
  }

  /// Collective.
  DeviceBoxes(const TestMesh& mesh, const BoxValues<T>& values)
      : DeviceBoxes(mesh.layout<Dim>(), values, first_of<Dim>(mesh.ghosts), mesh.storage(), mesh.components()) {}

  [[nodiscard]] const SameSum::Layout<Dim>& layout() const { return layout_; }

  /// Collective.
  [[nodiscard]] SameSum::Field<T, Dim> field(const SameSum::Centerings& centering) const {
    return {layout_, boxes_, centering};
  }

  /// Collective. Every rank gets all boxes.
  [[nodiscard]] BoxValues<T> gather() const {
    BoxValues<T> all = values_;
    for (std::size_t local = 0; local < views_.size(); ++local)
      all[layout_.local_boxes()[local]] = to_host(views_[local]);
    for (int box = 0; box < layout_.box_count(); ++box)
      MPI_Bcast(all[box].data(), static_cast<int>(all[box].size() * sizeof(T)), MPI_BYTE, layout_.owner(box),
                MPI_COMM_WORLD);
    return all;
  }

 private:
  SameSum::Layout<Dim> layout_;
  BoxValues<T> values_;
  std::vector<Kokkos::View<T*>> views_;
  std::vector<SameSum::BoxData<T, Dim>> boxes_;
};

}  // namespace Tests
