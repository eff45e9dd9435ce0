#pragma once

#include "SameSum/check/Inspection.hpp"
#include "SameSum/mesh/FieldData.hpp"
#include "SameSum/reduce/Blocks.hpp"

namespace SameSum::Impl {

/// A View without its type. Its axes are in their own order, and its strides count words.
struct WordArray {
  const void* data;
  WordType type;
  Axes axes;

  [[nodiscard]] std::int64_t size() const;
};

/// Finds this rank's share of what a fingerprint or a log needs. Both calls wait for `exec`.
template <class Exec>
class Inspector {
 public:
  /// The array's words are numbered from `first_number`, with the last axis fastest.
  static void inspect(const Exec& exec, const WordArray& array, std::int64_t first_number, Findings& findings);

  /// For a log, the findings have the blocks of the layout's BlockGrid.
  static void inspect(const Exec& exec, const FieldPart& field, WordType type, Findings& findings);
};

/// Collective. How many words the lower ranks have.
std::int64_t words_before(const char* call, MPI_Comm comm, std::int64_t own);

}  // namespace SameSum::Impl
