#pragma once

#include "SameSum/exact/Rounding.hpp"

// Exact sums for many points. An account is 512 points, and has a page of 512 digits for each limb that one of its
// terms reached. Ordinary data needs two or three pages, and no data needs a scale.
namespace SameSum::Impl {

inline constexpr int page_shift = 9;
inline constexpr int page_points = 1 << page_shift;
inline constexpr int account_limbs = fraction_limb + 1;

/// The first piece of bad input that a kernel met.
struct Fault {
  std::uint32_t kind;  // zero for none
  std::int32_t component;
  std::int64_t item;
  double where[3];
};

/// What the host reads back after kernels have added.
struct Tally {
  std::uint32_t pages_wanted;
  std::uint32_t accounts_opened;
  std::uint64_t postponed;  // items that a kernel left for a later one
  std::uint32_t dropped_any;
  Fault fault;
};

/// Whether other threads may add to the same point at the same time.
enum class Access { Shared, Exclusive };

struct Pages {
  // Directory entries.
  static constexpr std::uint32_t no_page = 0;
  static constexpr std::uint32_t being_opened = 1;
  static constexpr std::uint32_t spare_page =
      2;  // takes the digits once the pool is used up; the host then starts again
  static constexpr std::uint32_t first_page = 3;

  std::uint64_t* words;  // a page of zeros, the spare page, and then the pool, which is zero where unused
  std::uint32_t* directory;
  std::uint64_t* limb_masks;
  std::uint32_t* opened;  // the accounts that have pages
  Tally* tally;
  std::uint32_t capacity;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint32_t& entry(std::uint32_t account, int limb) const {
    return directory[std::size_t{account} * account_limbs + limb];
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint64_t* page(std::uint32_t number) const {
    return words + (std::size_t{number - 1} << page_shift);
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION const std::uint64_t* zeros() const { return words; }

  /// Opens the page if need be.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint32_t number_for(std::uint32_t account, int limb) const {
    const std::uint32_t number = peek(account, limb);
    return number >= spare_page ? number : open(account, limb);
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint64_t* page_for(std::uint32_t account, int limb) const {
    return page(number_for(account, limb));
  }

  static KOKKOS_FORCEINLINE_FUNCTION std::uint64_t fetch_add(std::uint64_t* word, std::uint64_t digit, Access access) {
    if (access == Access::Shared) return Kokkos::atomic_fetch_add(word, digit);
    *word += digit;
    return *word - digit;
  }

  template <int Words>
  KOKKOS_FORCEINLINE_FUNCTION void add(std::uint32_t account, int point, const Scaled<Words>& number,
                                       Access access) const {
    Addend<Words>(number).template add_from<0>(
        [&](int limb, std::uint64_t digit) { return fetch_add(page_for(account, limb) + point, digit, access); });
  }

  /// The same, from any thread, for a position as low as -64.
  KOKKOS_FUNCTION void add_with_fraction(std::uint32_t account, int point, const Scaled<2>& number) const {
    Addend<2>(number).add_from<0>([&](int limb, std::uint64_t digit) {
      return fetch_add(page_for(account, limb < 0 ? fraction_limb : limb) + point, digit, Access::Shared);
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_term(std::uint32_t account, int point, double term, Access access) const {
    const Parts<double> parts(term);
    if (parts.is_finite()) {
      add(account, point, parts.scaled(), access);
    } else {
      Kokkos::atomic_or(page_for(account, flags_limb) + point, parts.flag());
    }
  }

  /// Rounds at once, so the result depends on the order.
  KOKKOS_FORCEINLINE_FUNCTION void add_plain(std::uint32_t account, int point, double term, Access access) const {
    add_plain(page_for(account, plain_limb) + point, term, access);
  }
  static KOKKOS_FORCEINLINE_FUNCTION void add_plain(std::uint64_t* word, double term, Access access) {
    if (access == Access::Shared) {
      Kokkos::atomic_add(reinterpret_cast<double*>(word), term);
    } else {
      *word = Kokkos::bit_cast<std::uint64_t>(Kokkos::bit_cast<double>(*word) + term);
    }
  }

  KOKKOS_FUNCTION void report(const Fault& fault) const {
    if (Kokkos::atomic_load(&tally->fault.kind) != 0) return;
    if (Kokkos::atomic_compare_exchange(&tally->fault.kind, std::uint32_t{0}, fault.kind) != 0) return;
    tally->fault.component = fault.component;
    tally->fault.item = fault.item;
    for (int d = 0; d < 3; ++d) tally->fault.where[d] = fault.where[d];
  }

 private:
  /// A stale entry only costs the slow path, so a device may read it from its cache.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint32_t peek(std::uint32_t account, int limb) const {
    KOKKOS_IF_ON_HOST((return __atomic_load_n(&entry(account, limb), __ATOMIC_RELAXED);))
    KOKKOS_IF_ON_DEVICE((return entry(account, limb);))
  }

  /// The winner never leaves the loop to wait for others, so this also ends on devices that run threads in lockstep.
  [[nodiscard]] SAMESUM_OUT_OF_LINE std::uint32_t open(std::uint32_t account, int limb) const {
    std::uint32_t* slot = &entry(account, limb);
    std::uint32_t number = no_page;
    while (number < spare_page) {
      number = Kokkos::atomic_load(slot);
      if (number != no_page || Kokkos::atomic_compare_exchange(slot, no_page, being_opened) != no_page) continue;
      const std::uint32_t taken = Kokkos::atomic_fetch_add(&tally->pages_wanted, std::uint32_t{1});
      number = taken < capacity ? first_page + taken : spare_page;
      Kokkos::atomic_store(slot, number);
      if (Kokkos::atomic_fetch_or(&limb_masks[account], std::uint64_t{1} << limb) == 0)
        opened[Kokkos::atomic_fetch_add(&tally->accounts_opened, std::uint32_t{1})] = account;
    }
    return number;
  }
};

/// `old` plus one point's sum. `for_each_word(limb, visit)` visits that limb's word in each partial sum that has it.
template <class T, class ForEachWord>
KOKKOS_FORCEINLINE_FUNCTION T settled(T old, std::uint64_t limbs, const ForEachWord& for_each_word) {
  if (((limbs >> plain_limb) & 1U) != 0) {
    double sum = 0;
    for_each_word(plain_limb, [&](std::uint64_t word) { sum += Kokkos::bit_cast<double>(word); });
    return sum == 0 ? old : static_cast<T>(old + sum);
  }
  std::uint64_t flags = 0;
  if (((limbs >> flags_limb) & 1U) != 0) for_each_word(flags_limb, [&](std::uint64_t word) { flags |= word; });
  const auto add_digits = [&](int limb, Column& column) {
    for_each_word(limb, [&](std::uint64_t word) { column.add(word); });
  };
  Column fraction{0};
  if (((limbs >> fraction_limb) & 1U) != 0) add_digits(fraction_limb, fraction);
  return rounded_sum(old, limbs, flags, add_digits, fraction);
}

/// Returns an account's pages to zero and forgets them. All threads of the team call it, after their last read.
template <class Team>
KOKKOS_FORCEINLINE_FUNCTION void close_account(const Team& team, const Pages& pages, std::uint32_t account,
                                               std::uint64_t limbs) {
  team.team_barrier();
  for (std::uint64_t rest = limbs; rest != 0; rest &= rest - 1) {
    std::uint64_t* page = pages.page(pages.entry(account, lowest_set_bit(rest)));
    struct alignas(16) Pair {
      std::uint64_t words[2];
    };
    for (int pair = team.team_rank(); pair < page_points / 2; pair += team.team_size())
      reinterpret_cast<Pair*>(page)[pair] = {};
  }
  team.team_barrier();
  for (int limb = team.team_rank(); limb < account_limbs; limb += team.team_size())
    pages.entry(account, limb) = Pages::no_page;
  if (team.team_rank() == 0) pages.limb_masks[account] = 0;
}

}  // namespace SameSum::Impl
