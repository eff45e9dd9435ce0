#pragma once

#include "support/HostBoxes.hpp"

namespace Tests {

struct ListedTerm {
  int offset[3];
  int component;
  double value;
};

struct TermOwner {
  int cell[3];
  int first_term;
  int last_term;
};

/// Particles that carry their terms with them. Each stands for `repeat` equal ones.
struct ListedTerms {
  Kokkos::View<TermOwner*> owners;
  Kokkos::View<ListedTerm*> terms;
  std::int64_t repeat = 1;

  [[nodiscard]] std::size_t size() const { return owners.size() * repeat; }
  [[nodiscard]] KOKKOS_FUNCTION SameSum::CellPosition position(std::int64_t i, int d) const {
    return {owners(i / repeat).cell[d], 0.5};
  }
};

template <int Dim>
struct AddListedTerms {
  template <class Sink>
  KOKKOS_FUNCTION void operator()(const ListedTerms& list, std::int64_t i, Sink& sink) const {
    const TermOwner& owner = list.owners(i / list.repeat);
    for (int t = owner.first_term; t < owner.last_term; ++t) {
      const ListedTerm& term = list.terms(t);
      std::int64_t at[3] = {};
      for (int d = 0; d < Dim; ++d) at[d] = std::int64_t{owner.cell[d]} + term.offset[d];
      if constexpr (Dim == 1) sink.add(at[0], term.component, term.value);
      if constexpr (Dim == 2) sink.add(at[0], at[1], term.component, term.value);
      if constexpr (Dim == 3) sink.add(at[0], at[1], at[2], term.component, term.value);
    }
  }
};

}  // namespace Tests
