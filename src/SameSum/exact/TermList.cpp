#include "SameSum/exact/TermList.hpp"

#include <KokkosSparse_SortCrs.hpp>

namespace SameSum::Impl {
namespace {

// A key is a term's point above its place in the list, and a row holds the keys of one account.
constexpr int place_bits = 30 - page_shift;
constexpr int terms_per_thread = 32;

struct CountRows {
  const Term* terms;
  int* rows;

  KOKKOS_FUNCTION void operator()(std::int64_t t) const { Kokkos::atomic_inc(&rows[terms[t].account]); }
};

struct EndRows {
  int* rows;

  KOKKOS_FUNCTION void operator()(std::int64_t row, int& end, bool is_final) const {
    end += rows[row];
    if (is_final) rows[row] = end;
  }
};

/// Leaves each row's start in `rows`.
struct FillRows {
  const Term* terms;
  int* rows;
  int* keys;

  KOKKOS_FUNCTION void operator()(std::int64_t t) const {
    keys[Kokkos::atomic_fetch_sub(&rows[terms[t].account], 1) - 1] =
        (terms[t].point << place_bits) | static_cast<int>(t);
  }
};

/// Only the segments at the ends of a thread's share can continue in another's, so only they need atomics.
struct AddSegments {
  Pages pages;
  const Term* terms;
  const int* keys;
  std::int64_t count;

  [[nodiscard]] KOKKOS_FUNCTION const Term& sorted(std::int64_t at) const {
    return terms[keys[at] & ((1 << place_bits) - 1)];
  }

  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    const std::int64_t first = thread * terms_per_thread;
    const std::int64_t last = Kokkos::min(first + terms_per_thread, count) - 1;
    const Term ends[2] = {sorted(first), sorted(last)};
    for (auto at = first; at <= last; ++at) {
      const Term& term = sorted(at);
      const auto shares_with = [&](const Term& end) { return term.account == end.account && term.point == end.point; };
      pages.add_term(term.account, term.point, term.value,
                     shares_with(ends[0]) || shares_with(ends[1]) ? Access::Shared : Access::Exclusive);
    }
  }
};

}  // namespace

template <class Exec>
TermList TermSorter<Exec>::start(const Exec& exec, std::size_t budget) {
  constexpr std::size_t bytes_per_term = sizeof(Term) + sizeof(int) + 12;  // the last for the sort's own buffers
  capacity_ = std::clamp<std::size_t>(budget / bytes_per_term, 1, std::size_t{1} << place_bits);
  terms_.reserve(capacity_);
  keys_.reserve(capacity_);
  offered_.reserve(1);
  zero_bytes(exec, offered_.data(), sizeof(std::uint64_t));
  return {terms_.data(), offered_.data(), capacity_};
}

template <class Exec>
std::uint64_t TermSorter<Exec>::add_to(const Exec& exec, const Pages& pages, std::int64_t accounts) {
  std::uint64_t offered = 0;
  copy_bytes<Kokkos::HostSpace, Space>(exec, &offered, offered_.data(), sizeof offered);
  exec.fence("SameSum::gather (the host sizes the sort)");
  const auto count = static_cast<std::int64_t>(std::min(offered, capacity_));
  if (count == 0) return offered;

  rows_.reserve(accounts + 1);
  zero_bytes(exec, rows_.data(), (accounts + 1) * sizeof(int));
  for_each_index("SameSum::gather::count", exec, count, CountRows{terms_.data(), rows_.data()});
  Kokkos::parallel_scan("SameSum::gather::offsets", Kokkos::RangePolicy<Exec>(exec, 0, accounts + 1),
                        EndRows{rows_.data()});
  for_each_index("SameSum::gather::fill", exec, count, FillRows{terms_.data(), rows_.data(), keys_.data()});
  using Array = Kokkos::View<int*, Kokkos::Device<Exec, Space>>;
  KokkosSparse::sort_crs_graph(exec, Array(rows_.data(), accounts + 1), Array(keys_.data(), count),
                               page_points << place_bits);
  for_each_index("SameSum::gather::add", exec, (count + terms_per_thread - 1) / terms_per_thread,
                 AddSegments{pages, terms_.data(), keys_.data(), count});
  return offered;
}

SAMESUM_INSTANTIATE(TermSorter)

}  // namespace SameSum::Impl
