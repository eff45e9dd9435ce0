#include "SameSum/reduce/Scan.hpp"

namespace SameSum::Impl {

bool Extent::overlaps(const Extent& other) const {
  if (count == 0 || other.count == 0) return false;
  const auto distance = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(other.first) -
                                                  reinterpret_cast<std::uintptr_t>(first));
  if (distance < 0) return other.overlaps(*this);
  if (distance >= (count - 1) * step + item_bytes) return false;
  // Columns of one array interleave without touching.
  return step != other.step || step == 0 || distance % step < item_bytes || distance % step + other.item_bytes > step;
}

void require_scannable(const char* call, std::int64_t count) {
  if (count < 0 || count > std::int64_t{1} << 40) fail(call, count, " items were given; use 0 to 2^40");
}

}  // namespace SameSum::Impl
