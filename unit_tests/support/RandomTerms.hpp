#pragma once

#include "common/Runtime.hpp"
#include "support/ListedTerms.hpp"
#include "support/PlainDeposit.hpp"

namespace Tests {

template <int Dim>
struct PourIntoSink {
  ListedTerms list;
  SameSum::Sink<Dim> sink;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    if (i % 2 == 0) return AddListedTerms<Dim>{}(list, i, sink);
    const auto access = sink.access();
    AddListedTerms<Dim>{}(list, i, access);
  }
};

template <int Dim>
void pour(const ListedTerms& list, const SameSum::Sink<Dim>& sink) {
  Kokkos::parallel_for("pour", list.size(), PourIntoSink<Dim>{list, sink});
}

template <int Dim>
SameSum::Geometry<Dim> unit_cells() {
  SameSum::Geometry<Dim> geometry;
  geometry.spacing.fill(1);
  return geometry;
}

/// This rank's share of some random particles, whose terms go into `plain` too.
inline ListedTerms random_terms(Random& random, const TestMesh& mesh, const SameSum::Reach& reach, int spread,
                                PlainDeposit& plain) {
  std::vector<TermOwner> owners;
  std::vector<ListedTerm> terms;
  for (int group = 0; group < 6; ++group) {
    const int box = random.between(0, static_cast<int>(mesh.boxes.size()) - 1);
    const bool is_mine = mesh.owners[box] % Examples::world_size() == Examples::world_rank();
    for (int count = random.between(0, 400); count > 0; --count) {
      TermOwner owner{{}, static_cast<int>(terms.size()), 0};
      for (int d = 0; d < mesh.dimensions; ++d)
        owner.cell[d] = random.between(mesh.boxes[box].lo[d], mesh.boxes[box].hi[d]);
      for (int n = random.between(0, 6); n > 0; --n) {
        const int component = random.between(0, mesh.components() - 1);
        ListedTerm term{{}, component, random.rough(spread) * (component == 1 ? 1e-30 : 1)};
        Index point{};
        for (int d = 0; d < mesh.dimensions; ++d)
          point[d] = std::int64_t{owner.cell[d]} + (term.offset[d] = random.between(-reach.below, reach.above));
        for (const double sign : n == 1 ? std::vector{1.0, -1.0} : std::vector{1.0}) {
          plain.add_term(point, component, term.value *= sign);
          if (is_mine) terms.push_back(term);
        }
      }
      owner.last_term = static_cast<int>(terms.size());
      if (is_mine) owners.push_back(owner);
    }
  }
  return {to_device(owners), to_device(terms)};
}

}  // namespace Tests
