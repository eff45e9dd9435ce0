#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

#include "SameSum/support/Error.hpp"
#include "SameSum/support/Spaces.hpp"

namespace SameSum {

/// A position as a cell index and an offset into that cell, in units of its width.
struct CellPosition {
  int cell;
  double offset;
};

/// How SameSum reads a list of particles. Specialize it for a type that cannot have these members itself.
/// Kernels get a bitwise copy of the list, as they do of a Kokkos functor.
///
/// A specialization may also have, like the list itself:
/// - `is_active(list, i)`, to skip the holes in a masked list;
/// - `components(list)`, the number of weights a particle has, to be checked against the field;
/// - `memory_space`, a type, to be checked against the execution space.
template <class List>
struct ParticleTraits {
  static std::size_t size(const List& list) { return list.size(); }

  /// A number, or a CellPosition.
  static KOKKOS_FORCEINLINE_FUNCTION auto position(const List& list, std::int64_t i, int direction) {
    return list.position(i, direction);
  }

  /// Only the built-in shapes ask for it.
  static KOKKOS_FORCEINLINE_FUNCTION auto weight(const List& list, std::int64_t i, int component) {
    return list.weight(i, component);
  }
};

namespace Impl {

template <class List>
KOKKOS_FORCEINLINE_FUNCTION bool is_active(const List& list, std::int64_t i) {
  if constexpr (requires { ParticleTraits<List>::is_active(list, i); }) {
    return ParticleTraits<List>::is_active(list, i);
  } else if constexpr (requires { list.is_active(i); }) {
    return list.is_active(i);
  } else {
    return true;
  }
}

}  // namespace Impl

/// A list of the particles in one of this rank's boxes. A box may have any number of lists.
template <class List>
struct InBox {
  int box;  ///< Its number in the layout.
  List particles;
};

/// Particles in Views, which must outlive this. Positions are one View (particle, direction), or a std::array of one
/// View per direction. Weights are a View (particle) or (particle, component), or one number for all.
template <class Position, class Weight, class MemorySpace>
class Particles {
 public:
  using memory_space = MemorySpace;

  template <class Positions, class Weights = double>
  explicit Particles(const Positions& positions, const Weights& weights = 1.0) {
    if constexpr (Kokkos::is_view_v<Positions>) {
      static_assert(Positions::rank() == 1 || Positions::rank() == 2,
                    "SameSum::Particles: positions are (particle, direction)");
      size_ = least_size_ = positions.extent(0);
      directions_ = static_cast<int>(Positions::rank() == 1 ? 1 : positions.extent(1));
      for (int d = 0; d < 3 && d < directions_; ++d) set_axis(d, positions, d * stride_of(positions, 1));
    } else {
      size_ = least_size_ = positions[0].extent(0);
      directions_ = static_cast<int>(positions.size());
      for (int d = 0; d < 3 && d < directions_; ++d) set_axis(d, positions[d], 0);
    }
    if constexpr (Kokkos::is_view_v<Weights>) {
      static_assert(Weights::rank() == 1 || Weights::rank() == 2,
                    "SameSum::Particles: weights are (particle, component)");
      note_view(weights);
      weights_ = weights.data();
      weight_stride_ = stride_of(weights, 0);
      component_stride_ = stride_of(weights, 1);
      components_ = static_cast<int>(Weights::rank() == 1 ? 1 : weights.extent(1));
    } else {
      common_weight_ = static_cast<Weight>(weights);
    }
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] int components() const { return components_; }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Position position(std::int64_t i, int direction) const {
    return axes_[direction][i * axis_strides_[direction]];
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Weight weight(std::int64_t i, int component) const {
    return weights_ != nullptr ? weights_[i * weight_stride_ + component * component_stride_] : common_weight_;
  }

  /// One component of the particles from `first` on, which a kernel can hold in few registers.
  class Slice {
   public:
    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Position position(std::int64_t n, int direction) const {
      return at(axes_[direction], n, steps_[direction]);
    }
    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Weight weight(int n) const { return at(weights_, n, steps_[3]); }

   private:
    friend Particles;
    template <class T>
    static KOKKOS_FORCEINLINE_FUNCTION T at(const T* first, std::int64_t n, int bytes) {
      return Impl::read_once(reinterpret_cast<const T*>(reinterpret_cast<const char*>(first) + n * bytes));
    }

    const Position* axes_[3];
    const Weight* weights_;
    int steps_[4];
  };

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Slice slice(std::int64_t first, int component) const {
    Slice slice;
    for (int d = 0; d < 3; ++d) {
      slice.axes_[d] = axes_[d] + first * axis_strides_[d];
      slice.steps_[d] = static_cast<int>(axis_strides_[d] * sizeof(Position));
    }
    slice.weights_ =
        weights_ != nullptr ? weights_ + first * weight_stride_ + component * component_stride_ : &common_weight_;
    slice.steps_[3] = static_cast<int>(weight_stride_ * sizeof(Weight));
    return slice;
  }

  /// On the host: these particles will be read soon.
  void prefetch(std::int64_t first, int count) const {
    const auto fetch = [&](const auto* values, std::int64_t stride) {
      constexpr std::int64_t per_line = 64 / sizeof(*values);
      if (values != nullptr)
        for (auto at = first * stride; at < (first + count) * stride; at += std::max(per_line, stride))
          Impl::fetch_ahead(values + at);
    };
    for (int d = 0; d < 3; ++d) fetch(axes_[d], axis_strides_[d]);
    fetch(weights_, weight_stride_);
  }

  /// What is wrong with the Views, or nothing. The constructor does not throw, since only some ranks might.
  [[nodiscard]] std::string fault(int dimensions) const {
    if (least_size_ != size_)
      return Impl::text("its Views hold from ", least_size_, " to ", size_, " particles; give them one length");
    if (size_ > 0 && directions_ < dimensions)
      return Impl::text("its positions have ", directions_, " directions, but the mesh has ", dimensions,
                        "; give them as (particle, direction)");
    if (size_ > 1 && std::max({axis_strides_[0], axis_strides_[1], axis_strides_[2], weight_stride_}) >= 1 << 27)
      return "its Views have a stride past the limit of 2^27 between particles; copy them to denser ones";
    return {};
  }

 private:
  template <class View>
  static std::int64_t stride_of(const View& view, std::size_t axis) {
    return axis < View::rank() ? static_cast<std::int64_t>(view.stride(axis)) : 0;
  }

  template <class View>
  void note_view(const View& view) {
    static_assert(
        Kokkos::SpaceAccessibility<typename MemorySpace::execution_space, typename View::memory_space>::accessible,
        "SameSum::Particles: the positions and weights are in different memory spaces");
    size_ = std::max<std::size_t>(size_, view.extent(0));
    least_size_ = std::min<std::size_t>(least_size_, view.extent(0));
  }

  template <class View>
  void set_axis(int d, const View& view, std::int64_t offset) {
    note_view(view);
    axes_[d] = view.extent(0) > 0 ? view.data() + offset : nullptr;
    axis_strides_[d] = stride_of(view, 0);
  }

  const Position* axes_[3] = {};
  std::int64_t axis_strides_[3] = {};
  const Weight* weights_ = nullptr;
  std::int64_t weight_stride_ = 0;
  std::int64_t component_stride_ = 0;
  std::size_t size_ = 0;
  std::size_t least_size_ = 0;
  Weight common_weight_ = 0;
  int directions_ = 0;
  int components_ = 1;
};

namespace Impl {

template <class T>
struct Contents {
  using value_type = double;
};

template <class View>
requires Kokkos::is_view_v<View>
struct Contents<View> {
  using value_type = typename View::non_const_value_type;
  using memory_space = typename View::memory_space;
};

template <class View, std::size_t Count>
struct Contents<std::array<View, Count>> : Contents<View> {};

}  // namespace Impl

template <class Positions, class Weights = double>
Particles(const Positions&, const Weights& = 1.0)
    -> Particles<typename Impl::Contents<Positions>::value_type, typename Impl::Contents<Weights>::value_type,
                 typename Impl::Contents<Positions>::memory_space>;

namespace Impl {

template <class List>
void require_usable(const char* call, const List& list, std::size_t number, int dimensions) {
  if constexpr (requires { list.fault(dimensions); })
    if (const std::string fault = list.fault(dimensions); !fault.empty())
      fail(call, "list ", number, " is unusable: ", fault);
}

/// `otherwise` is for a list that does not say.
template <class List>
int weights_in(const List& list, int otherwise) {
  if constexpr (requires { ParticleTraits<List>::components(list); }) {
    return ParticleTraits<List>::components(list);
  } else if constexpr (requires { list.components(); }) {
    return list.components();
  } else {
    return otherwise;
  }
}

}  // namespace Impl
}  // namespace SameSum
