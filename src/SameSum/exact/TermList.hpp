#pragma once

#include "SameSum/exact/Pages.hpp"
#include "SameSum/support/Buffer.hpp"

namespace SameSum::Impl {

struct Term {
  double value;
  std::uint32_t account;
  std::int32_t point;
};

/// A list that kernels append terms to.
struct TermList {
  Term* terms;
  std::uint64_t* offered;  // counts those that did not fit, too
  std::uint64_t capacity;

  /// False if the list is full.
  [[nodiscard]] KOKKOS_FUNCTION bool append(const Term& term) const {
    const std::uint64_t at = Kokkos::atomic_fetch_add(offered, std::uint64_t{1});
    if (at < capacity) terms[at] = term;
    return at < capacity;
  }
};

/// The GatherSort strategy: terms are listed, sorted by their point, and added one segment to a thread.
template <class Exec>
class TermSorter {
 public:
  /// An empty list that takes, with the room to sort it, at most `budget` bytes.
  TermList start(const Exec& exec, std::size_t budget);

  /// Adds the listed terms to the pages. Returns how many were offered. Waits for `exec`.
  std::uint64_t add_to(const Exec& exec, const Pages& pages, std::int64_t accounts);

  [[nodiscard]] std::size_t bytes() const { return terms_.bytes() + keys_.bytes() + rows_.bytes(); }

 private:
  using Space = typename Exec::memory_space;

  std::uint64_t capacity_ = 0;
  Buffer<Term, Space> terms_{"SameSum::gather::terms"};
  Buffer<int, Space> keys_{"SameSum::gather::keys"};
  Buffer<int, Space> rows_{"SameSum::gather::rows"};
  Buffer<std::uint64_t, Space> offered_{"SameSum::gather::offered"};
};

}  // namespace SameSum::Impl
