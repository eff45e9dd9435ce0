#pragma once

#include <iosfwd>
#include <string>

#include "SameSum/check/Attributes.hpp"
#include "SameSum/check/Inspector.hpp"
#include "SameSum/geometry/BlockGrid.hpp"
#include "SameSum/mesh/Field.hpp"

namespace SameSum {

/// 128 bits that stand for some data. One changed value in a field or a View always changes them, and any other change
/// all but surely does. All NaNs count as one value. They are no defence against someone who looks for a collision.
struct Fingerprint {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  friend bool operator==(const Fingerprint&, const Fingerprint&) = default;
};

/// 32 hexadecimal digits.
std::string to_string(const Fingerprint& fingerprint);
std::ostream& operator<<(std::ostream& out, const Fingerprint& fingerprint);

namespace Impl {

template <class Given>
inline constexpr bool are_attribute_lists = AttributeList<Given>;
template <class List>
inline constexpr bool are_attribute_lists<std::vector<List>> = AttributeList<List>;

template <class T>
constexpr WordType word_type_of() {
  if constexpr (is_complex<T>) {
    return WordType::of<typename T::value_type>();
  } else {
    return WordType::of<T>();
  }
}

template <class View>
WordArray words_of(const View& view) {
  using T = typename View::non_const_value_type;
  WordArray array{view.data(), word_type_of<T>(), Axes::of(view)};
  if constexpr (is_complex<T>) {
    static_assert(View::rank() < Axes::most, "SameSum: a View of complex numbers can have 7 axes at most");
    for (std::int64_t& stride : array.axes.stride) stride *= 2;
    array.axes.extent[array.axes.count] = 2;
    array.axes.stride[array.axes.count++] = 1;
  }
  return array;
}

/// Collective if there is a communicator.
template <class Exec, class Given>
Findings findings_of(const char* call, const Exec& exec, const MPI_Comm* comm, const Given& given, bool is_for_log) {
  Findings findings(1, is_for_log);
  std::function<void()> inspect;
  if constexpr (Kokkos::is_view_v<Given>) {
    require_reachable<Exec>(given);
    const WordArray array = words_of(given);
    inspect = [&, array, first = comm != nullptr ? words_before(call, *comm, array.size()) : 0] {
      Inspector<Exec>::inspect(exec, array, first, findings);
    };
  } else if constexpr (AttributeList<Given>) {
    inspect = [&] { inspect_particles(call, exec, std::span(&given, 1), findings); };
  } else {
    inspect = [&] { inspect_particles(call, exec, std::span(given), findings); };
  }
  comm != nullptr ? findings.gather(call, *comm, inspect) : inspect();
  return findings;
}

template <class Exec, class T, int Dim, class Space>
Findings findings_of(const char* call, const Exec& exec, const Field<T, Dim, Space>& field, bool is_for_log) {
  const LayoutData& layout = *usable_field(call, part_for<Exec>(field)).layout;
  Findings findings(BlockGrid::over(layout.domain, layout.dimensions, is_for_log).count(), is_for_log);
  findings.gather(call, layout.comm.get(),
                  [&] { Inspector<Exec>::inspect(exec, field.impl(), word_type_of<T>(), findings); });
  return findings;
}

inline Fingerprint fingerprint_of(const Summary& summary) { return {summary.hash.high, summary.hash.low}; }

}  // namespace Impl

/// A View of numbers, an AttributeList, or a std::vector of such lists.
template <class Given>
concept Fingerprinted = Kokkos::is_view_v<Given> || Impl::are_attribute_lists<Given>;

/// Of a View by its indices, whatever its layout, or of particles in any order and any lists. It waits for `exec`.
template <ExecutionSpace Exec, Fingerprinted Given>
[[nodiscard]] Fingerprint fingerprint(const Exec& exec, const Given& given) {
  return Impl::fingerprint_of(Impl::findings_of("fingerprint", exec, nullptr, given, false).of_all_blocks());
}

/// Collective. The same for the particles of all ranks, or for their Views joined along the first axis, by rank.
template <ExecutionSpace Exec, Fingerprinted Given>
[[nodiscard]] Fingerprint fingerprint(const Exec& exec, MPI_Comm comm, const Given& given) {
  return Impl::fingerprint_of(Impl::findings_of("fingerprint", exec, &comm, given, false).of_all_blocks());
}

/// Collective. Of a field's valid points, each with its owner's value, whatever the boxes, ranks and memory layout.
template <ExecutionSpace Exec, class T, int Dim, class Space>
[[nodiscard]] Fingerprint fingerprint(const Exec& exec, const Field<T, Dim, Space>& field) {
  return Impl::fingerprint_of(Impl::findings_of("fingerprint", exec, field, false).of_all_blocks());
}

}  // namespace SameSum
