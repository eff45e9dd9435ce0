#pragma once

namespace SameSum {

/// Raised by any release that changes a bit of a result: a weight formula, an order of addition or the hash.
inline constexpr int numerics_version = 1;

/// Of the files that a Recorder writes. Every later release reads them.
inline constexpr int log_format_version = 1;

}  // namespace SameSum
