#pragma once

#include <memory>
#include <string_view>

#include "SameSum/check/Fingerprint.hpp"

namespace SameSum {

/// Which runs of an ensemble must agree on a field.
enum class Compare {
  Always,
  OnEqualBoxes,  ///< For what sum_boundary and the other sums in a fixed order give.
};

/// Writes named checkpoints to the file that the variable SAMESUM_LOG names on the first rank. If it names none, no
/// call does anything. Each line is flushed, and the last says that the recorder was destroyed in good order.
/// Building one and all its calls are collective.
class Recorder {
 public:
  explicit Recorder(MPI_Comm comm);
  Recorder(Recorder&&) noexcept;
  Recorder& operator=(Recorder&&) noexcept;
  ~Recorder();

  [[nodiscard]] bool is_on() const { return log_ != nullptr; }

  template <ExecutionSpace Exec, class T, int Dim, class Space>
  void record(const Exec& exec, std::string_view label, std::int64_t step, const Field<T, Dim, Space>& field,
              Compare compare = Compare::Always) {
    if (!is_on()) return;
    require_same_ranks(field.impl());
    write(label, step, Impl::findings_of(call, exec, field, true), field.impl().data->layout.get(), compare);
  }

  /// The particles of all ranks, or their Views joined along the first axis.
  template <ExecutionSpace Exec, Fingerprinted Given>
  void record(const Exec& exec, std::string_view label, std::int64_t step, const Given& given) {
    if (!is_on()) return;
    MPI_Comm ranks = comm();
    write(label, step, Impl::findings_of(call, exec, &ranks, given, true));
  }

  /// One number, as the first rank has it.
  void record(std::string_view label, std::int64_t step, double value);

 private:
  class Log;
  static constexpr const char* call = "Recorder::record";

  [[nodiscard]] MPI_Comm comm() const;
  void require_same_ranks(const Impl::FieldPart& field) const;
  void write(std::string_view label, std::int64_t step, const Impl::Findings& findings,
             const Impl::LayoutData* layout = nullptr, Compare compare = Compare::Always);

  std::unique_ptr<Log> log_;
};

}  // namespace SameSum
