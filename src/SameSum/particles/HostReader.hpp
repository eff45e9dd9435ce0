#pragma once

#include "SameSum/particles/Reading.hpp"

namespace SameSum::Impl {

/// Where particles are copied to: a column for each direction, and then one for each component asked for.
struct Columns {
  double* values;
  int stride;
  bool* is_active;
};

/// Copies particles out of the user's lists. On the host, the built-in shapes are compiled into the library and see
/// particles only through this.
struct HostReader {
  using Load = void (*)(const void* list, const Frame& frame, std::int64_t first, int count, int first_component,
                        int components, const Columns& to);
  using Prefetch = void (*)(const void* list, std::int64_t first, int count);
  Load load;
  Prefetch prefetch;
  bool is_in_cells;
  int dimensions;
  int order;

  template <int Dim, int Order, class List>
  static HostReader of() {
    return {&load_from<Dim, List>, &prefetch_from<List>, has_cell_positions<List>, Dim, Order};
  }

 private:
  template <class List>
  static void prefetch_from([[maybe_unused]] const void* list, [[maybe_unused]] std::int64_t first,
                            [[maybe_unused]] int count) {
    if constexpr (requires { static_cast<const List*>(list)->prefetch(first, count); })
      static_cast<const List*>(list)->prefetch(first, count);
  }

  template <int Dim, class List>
  static void load_from(const void* object, const Frame& frame, std::int64_t first, int count, int first_component,
                        int components, const Columns& to) {
    const List& list = *static_cast<const List*>(object);
    double* __restrict values = to.values;
    bool* __restrict active = to.is_active;
    const std::int64_t stride = to.stride;
    // Where no particle can be masked, each of these becomes a vector loop.
    const auto fill_column = [&](int column, const auto& value_of) {
      for (std::int64_t n = 0; n < count; ++n)
        if (is_active(list, first + n)) values[column * stride + n] = value_of(first + n);
    };
    for (int n = 0; n < count; ++n) active[n] = is_active(list, first + n);
    for (int d = 0; d < Dim; ++d) fill_column(d, [&](std::int64_t i) { return raw_position(frame, list, i, d); });
    for (int c = 0; c < components; ++c)
      fill_column(Dim + c,
                  [&](std::int64_t i) { return widened(ParticleTraits<List>::weight(list, i, first_component + c)); });
  }
};

/// Fetches the particles that will be read next while earlier ones are summed, which hides the wait for memory.
struct Lookahead {
  HostReader::Prefetch prefetch;
  const void* list;
  std::int64_t next;
  std::int64_t end;

  void advance(int count) {
    if (next + count > end) return;
    prefetch(list, next, count);
    next += count;
  }
};

}  // namespace SameSum::Impl
