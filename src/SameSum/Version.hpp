#pragma once

namespace SameSum {

/// Raised by any release that changes a bit of a result: a weight formula or an order of addition.
inline constexpr int numerics_version = 1;

}  // namespace SameSum
