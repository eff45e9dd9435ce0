#pragma once

#include "SameSum/geometry/Refinement.hpp"
#include "SameSum/mesh/FieldData.hpp"
#include "SameSum/support/Buffer.hpp"

namespace SameSum::Impl {

/// The memory of a flux register: a slab for each side of this rank's fine boxes that faces a coarse cell.
template <class Exec>
class FluxStore {
 public:
  /// Not collective.
  FluxStore(const char* call, const Exec& exec, const Refinement& levels, const ValueType& type, int components,
            bool drop_in_holes);

  /// Waits for the instance that last used the store, if that was another.
  void use_on(const Exec& exec);
  void clear() const { zero_bytes(exec_, values_.data(), values_.bytes()); }

  [[nodiscard]] const FieldPart& part() const { return part_; }
  [[nodiscard]] std::size_t bytes() const { return values_.bytes(); }

 private:
  Exec exec_;
  Buffer<char, typename Exec::memory_space> values_{"SameSum::FluxRegister"};
  FieldPart part_;
};

}  // namespace SameSum::Impl
