#pragma once

#include <mpi.h>

#include <cstdint>
#include <functional>
#include <span>
#include <string>

namespace SameSum::Impl {

/// Throws if an MPI call returned an error.
void check_mpi(int status, const char* call);

bool mpi_is_running();
void require_mpi(const char* call);

/// Runs `work`, and returns the message of what it threw, or nothing.
std::string fault_of(const char* call, const std::function<void()>& work);

/// A private duplicate of a communicator, so that the host's messages never meet ours.
class Communicator {
 public:
  Communicator(MPI_Comm original, const char* call) : Communicator(original, call, true) {}
  /// No duplicate, for a call that takes no plan. Collectives cannot meet the host's messages anyway.
  static Communicator borrowed(MPI_Comm comm, const char* call) { return {comm, call, false}; }
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  [[nodiscard]] MPI_Comm get() const { return comm_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  [[nodiscard]] bool has_ranks_of(const Communicator& other) const;

  /// Collective. If any rank has a fault, every rank throws that of the lowest one.
  void throw_any(const std::string& fault) const;

  /// Collective. What `work` throws on any rank is thrown on every rank.
  void collectively(const char* call, const std::function<void()>& work) const { throw_any(fault_of(call, work)); }

  /// Collective. Throws on every rank unless all give the same digest of `what`.
  void require_same(const char* call, const char* what, std::uint64_t digest) const;

  /// Collective, in place.
  void reduce(std::span<std::int64_t> values, MPI_Op op) const;

 private:
  Communicator(MPI_Comm original, const char* call, bool duplicates);

  MPI_Comm comm_;
  bool is_duplicate_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace SameSum::Impl
