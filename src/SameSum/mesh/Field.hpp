#pragma once

#include <Kokkos_Core.hpp>
#include <initializer_list>
#include <limits>
#include <string_view>
#include <vector>

#include "SameSum/geometry/Layout.hpp"
#include "SameSum/mesh/FieldData.hpp"
#include "SameSum/reduce/Decomposer.hpp"
#include "SameSum/support/Buffer.hpp"
#include "SameSum/support/Error.hpp"

namespace SameSum {
namespace Impl {

template <class T>
constexpr ValueType value_type_of() {
  constexpr int scalars = is_complex<T> ? 2 : 1;
  constexpr bool is_wide = sizeof(T) == 8 * scalars;
  if (std::is_integral_v<T>) return {is_wide ? Scalar::Word64 : Scalar::Word32, scalars, sizeof(T)};
  return {is_wide ? Scalar::Double : Scalar::Float, scalars, sizeof(T)};
}

template <class View>
ViewShape shape_of(const View& view) {
  ViewShape shape{view.data(), {}, {}};
  for (std::size_t axis = 0; axis < View::rank(); ++axis) {
    shape.extents.push_back(static_cast<std::int64_t>(view.extent(axis)));
    shape.strides.push_back(static_cast<std::int64_t>(view.stride(axis)));
  }
  return shape;
}

}  // namespace Impl

/// float, double, a complex number of either, or an integer of 32 or 64 bits. Integers wrap around.
template <class T>
concept FieldValue = Impl::is_one_of<T, float, double> || Impl::is_complex<T> ||
    (std::is_integral_v<T> && !std::is_const_v<T> && (sizeof(T) == 4 || sizeof(T) == 8));

template <class View>
concept KokkosView = Kokkos::is_view_v<View>;

/// One centring for all components of a field, or one for each.
struct Centerings {
  Centerings(Centering all = Centering::cell()) : list{all} {}
  Centerings(std::initializer_list<Centering> each) : list(each) {}
  Centerings(std::vector<Centering> each) : list(std::move(each)) {}

  std::vector<Centering> list;
};

/// One box of a field that is not held in a View. Strides count values.
template <class T, int Dim>
struct BoxData {
  T* first = nullptr;  ///< The lowest ghost point of component 0.
  std::array<std::int64_t, Dim> strides{};
  Widths<Dim> ghosts{};
  int components = 1;
  std::int64_t component_stride = 0;
};

/// The host's own memory for the boxes of a layout. Nothing is copied, and copies of a Field share that memory.
/// Building one is collective. Index 0 of a View is the lowest ghost point, and a View may be larger than its box.
template <FieldValue T, int Dim, class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space>
class Field {
 public:
  using value_type = T;
  using memory_space = MemorySpace;

  /// One View for each of this rank's boxes. `axes` names the View's axes: i, j and k for the directions, and c for
  /// the component. By default they are in that order.
  template <KokkosView View>
  Field(const Layout<Dim>& layout, const std::vector<View>& views, const Widths<Dim>& ghosts = {},
        const Centerings& centering = {}, std::string_view axes = {})
      : Field(layout, views, std::false_type{}, ghosts, centering, axes) {}

  /// One View for all of this rank's boxes. Its axis b is the box, and is the first by default.
  template <KokkosView View>
  Field(const Layout<Dim>& layout, const View& view, const Widths<Dim>& ghosts = {}, const Centerings& centering = {},
        std::string_view axes = {})
      : Field(layout, std::vector<View>{view}, std::true_type{}, ghosts, centering, axes) {}

  /// A pointer and strides for each of this rank's boxes. The memory must outlive the field's use.
  Field(const Layout<Dim>& layout, const std::vector<BoxData<T, Dim>>& boxes, const Centerings& centering = {}) {
    wrap(layout, centering, nullptr, [&] {
      constexpr auto unchecked = std::numeric_limits<std::int64_t>::max();
      std::vector<Impl::BoxMemory> memory;
      memory.reserve(boxes.size());
      for (const auto& box : boxes)
        memory.push_back({box.first,
                          {unchecked, unchecked, unchecked},
                          Impl::padded(box.strides),
                          box.components,
                          box.component_stride,
                          Impl::margin_of(box.ghosts)});
      return memory;
    });
  }

  /// For adapters, whose hosts vouch for their own memory.
  explicit Field(Impl::FieldPart part) : part_(std::move(part)) {}

  [[nodiscard]] int component_count() const { return part_.count; }

  /// The same memory, narrowed to `count` components from `first`. Not collective.
  [[nodiscard]] Field components(int first, int count) const {
    if (part_.is_on_no_boxes()) return *this;
    if (first < 0 || count < 1 || count > part_.count - first)
      Impl::fail("Field::components", count, " components from number ", first, " were asked for; the field has ",
                 part_.count);
    Field narrowed = *this;
    narrowed.part_.first += first;
    narrowed.part_.count = count;
    return narrowed;
  }

  [[nodiscard]] const Impl::FieldPart& impl() const { return part_; }

 private:
  template <class View, bool HasAllBoxes>
  Field(const Layout<Dim>& layout, const std::vector<View>& views, std::bool_constant<HasAllBoxes> /*unused*/,
        const Widths<Dim>& ghosts, const Centerings& centering, std::string_view axes) {
    constexpr int rank = View::rank();
    constexpr int least_rank = Dim + (HasAllBoxes ? 1 : 0);
    static_assert(rank == least_rank || rank == least_rank + 1,
                  "SameSum::Field: a View needs an axis per direction, one for the box if it holds all boxes, and at "
                  "most one more, for the component");
    static_assert(std::is_same_v<typename View::value_type, T>, "SameSum::Field: the View has another value type");
    static_assert(Kokkos::SpaceAccessibility<MemorySpace, typename View::memory_space>::assignable,
                  "SameSum::Field: the View is in another memory space");
    wrap(layout, centering, Impl::make_shared_until_finalize<std::vector<View>>(views), [&] {
      std::vector<Impl::ViewShape> shapes;
      shapes.reserve(views.size());
      for (const View& view : views) shapes.push_back(Impl::shape_of(view));
      return Impl::boxes_in_views(*layout.impl(), shapes, rank, HasAllBoxes, axes, Impl::margin_of(ghosts), sizeof(T));
    });
  }

  void wrap(const Layout<Dim>& layout, const Centerings& centering, const std::shared_ptr<void>& views,
            const Impl::FieldData::Describe& describe) {
    const auto checked = [&] {
      auto boxes = describe();
      if constexpr (!Kokkos::SpaceAccessibility<Kokkos::HostSpace, MemorySpace>::accessible)
        Impl::require_device_memory(boxes);
      return boxes;
    };
    const auto data = std::make_shared<Impl::FieldData>(layout.impl(), Impl::value_type_of<T>(), centering.list,
                                                        checked, Impl::upload_table<MemorySpace>);
    data->views = views;
    part_ = {data, 0, static_cast<int>(data->nodal.size())};
  }

  Impl::FieldPart part_;
};

template <int Dim, KokkosView View>
Field(const Layout<Dim>&, const std::vector<View>&, const std::type_identity_t<Widths<Dim>>& = {},
      const Centerings& = {}, std::string_view = {})
    -> Field<typename View::value_type, Dim, typename View::memory_space>;

template <int Dim, KokkosView View>
Field(const Layout<Dim>&, const View&, const std::type_identity_t<Widths<Dim>>& = {}, const Centerings& = {},
      std::string_view = {}) -> Field<typename View::value_type, Dim, typename View::memory_space>;

namespace Impl {

template <class Exec, class T, int Dim, class Space>
const FieldPart& part_for(const Field<T, Dim, Space>& field) {
  static_assert(Kokkos::SpaceAccessibility<Exec, Space>::accessible,
                "SameSum: the execution space cannot reach the field's memory space");
  return field.impl();
}

}  // namespace Impl
}  // namespace SameSum
