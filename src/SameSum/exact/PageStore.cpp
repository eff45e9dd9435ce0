#include "SameSum/exact/PageStore.hpp"

#include "SameSum/support/Error.hpp"

namespace SameSum::Impl {
namespace {

constexpr std::size_t page_bytes = page_points * sizeof(std::uint64_t);
constexpr std::size_t leading_pages = Pages::first_page - 1;
constexpr std::size_t pool_start = leading_pages * page_points;
constexpr std::int64_t max_accounts = std::int64_t{1} << 26;  // so that their pages can be counted in 32 bits

/// Drops an account's pages beyond the first `kept` of the pool.
struct ForgetPages {
  Pages pages;
  std::uint32_t kept;

  KOKKOS_FUNCTION void operator()(std::int64_t index) const {
    const std::uint32_t account = pages.opened[index];
    for (int limb = 0; limb < account_limbs; ++limb) {
      std::uint32_t& entry = pages.entry(account, limb);
      if (entry >= Pages::first_page && entry - Pages::first_page < kept) continue;
      entry = Pages::no_page;
      pages.limb_masks[account] &= ~(std::uint64_t{1} << limb);
    }
  }
};

}  // namespace

template <class Exec>
void PageStore<Exec>::begin(const char* call, const Exec& exec, std::int64_t accounts) {
  if (accounts > max_accounts)
    fail(call, "this rank's points times components are past the limit of 2^35; use more ranks or fewer components");
  last_ = {};
  accounts_ = accounts;
  if (directory_.reserve(accounts * account_limbs)) zero_bytes(exec, directory_.data(), directory_.bytes());
  if (limb_masks_.reserve(accounts)) zero_bytes(exec, limb_masks_.data(), limb_masks_.bytes());
  opened_.reserve(accounts);
  reserve(exec, 1);
  tally_.reserve(1);
  tally_on_host_.reserve(1);
  zero_bytes(exec, tally_.data(), sizeof(Tally));
}

template <class Exec>
void PageStore<Exec>::reserve(const Exec& exec, std::int64_t count) {
  count = std::clamp<std::int64_t>(count, 1, std::max<std::int64_t>(1, accounts_ * account_limbs));
  if (count <= capacity_) return;
  if (last_.pages_wanted == 0) {
    capacity_ = 0;
    pool_ = decltype(pool_)("SameSum::pages");
  }
  decltype(pool_) larger("SameSum::pages");
  larger.reserve((count + leading_pages) * page_points);
  zero_bytes(exec, larger.data(), larger.bytes());
  if (last_.pages_wanted > 0)
    copy_bytes<Space, Space>(exec, larger.data() + pool_start, pool_.data() + pool_start,
                             last_.pages_wanted * page_bytes);
  exec.fence("SameSum::PageStore (the old pool is about to be freed)");
  pool_ = larger;
  capacity_ = static_cast<std::uint32_t>(count);
}

template <class Exec>
void PageStore<Exec>::add_with_room(const Exec& exec, std::int64_t expected_pages, const std::function<void()>& add) {
  const Tally before = last_;
  reserve(exec, expected_pages);
  saved_.reserve(std::size_t{before.pages_wanted} * page_points);
  copy_bytes<Space, Space>(exec, saved_.data(), pool_.data() + pool_start, before.pages_wanted * page_bytes);
  for (add(); ran_out() && last_.fault.kind == 0; add()) {
    const std::int64_t wanted = last_.pages_wanted;
    roll_back(exec, before);
    reserve(exec, wanted + wanted / 8 + 8);
  }
}

template <class Exec>
const Tally& PageStore<Exec>::read_tally(const Exec& exec) {
  copy_bytes<StagingSpace<Exec>, Space>(exec, tally_on_host_.data(), tally_.data(), sizeof(Tally));
  exec.fence("SameSum::PageStore (the host checks what the kernels met)");
  return last_ = *tally_on_host_.data();
}

template <class Exec>
void PageStore<Exec>::roll_back(const Exec& exec, const Tally& to) {
  for_each_index("SameSum::pages::forget", exec, last_.accounts_opened, ForgetPages{pages(), to.pages_wanted});
  if (capacity_ > 0)
    zero_bytes(exec, pool_.data(), (std::size_t{std::min(last_.pages_wanted, capacity_)} + leading_pages) * page_bytes);
  if (to.pages_wanted > 0)
    copy_bytes<Space, Space>(exec, pool_.data() + pool_start, saved_.data(), to.pages_wanted * page_bytes);
  last_ = *tally_on_host_.data() = to;
  copy_bytes<Space, StagingSpace<Exec>>(exec, tally_.data(), tally_on_host_.data(), sizeof(Tally));
}

template <class Exec>
void PageStore<Exec>::discard(const Exec& exec) {
  read_tally(exec);
  roll_back(exec, {});
}

SAMESUM_INSTANTIATE(PageStore)

}  // namespace SameSum::Impl
