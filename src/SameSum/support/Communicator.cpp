#include "SameSum/support/Communicator.hpp"

#include <array>

#include "SameSum/support/Error.hpp"

namespace SameSum::Impl {

void check_mpi(int status, const char* call) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> reason{};
  int length = 0;
  MPI_Error_string(status, reason.data(), &length);
  fail(call, "MPI failed: ", reason.data());
}

bool mpi_is_running() {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started != 0 && ended == 0;
}

std::string fault_of(const char* call, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  } catch (const std::exception& error) {
    return text("SameSum::", call, ": ", error.what());
  } catch (...) {
    return text("SameSum::", call, ": the caller's code threw something that is not a std::exception");
  }
  return {};
}

void require_mpi(const char* call) {
  if (!mpi_is_running()) fail(call, "MPI is not running; call MPI_Init first");
}

Communicator::Communicator(MPI_Comm original, const char* call, bool duplicates)
    : comm_(original), is_duplicate_(duplicates) {
  require_mpi(call);
  if (original == MPI_COMM_NULL) fail(call, "the communicator is MPI_COMM_NULL; call this only on its members");
  if (duplicates) {
    check_mpi(MPI_Comm_dup(original, &comm_), call);
    MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
  }
  MPI_Comm_rank(comm_, &rank_);
  MPI_Comm_size(comm_, &size_);
}

Communicator::~Communicator() {
  if (is_duplicate_ && mpi_is_running()) MPI_Comm_free(&comm_);
}

bool Communicator::has_ranks_of(const Communicator& other) const {
  int likeness = MPI_UNEQUAL;
  check_mpi(MPI_Comm_compare(comm_, other.comm_, &likeness), "Communicator");
  return likeness == MPI_IDENT || likeness == MPI_CONGRUENT;
}

void Communicator::reduce(std::span<std::int64_t> values, MPI_Op op) const {
  if (size_ == 1) return;
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT64_T, op, comm_),
            "Communicator");
}

void Communicator::throw_any(const std::string& fault) const {
  std::int64_t first = fault.empty() ? size_ : rank_;
  reduce({&first, 1}, MPI_MIN);
  if (first == size_) return;
  if (size_ == 1) throw Error(fault);

  std::string message = fault;
  auto length = static_cast<int>(message.size());
  check_mpi(MPI_Bcast(&length, 1, MPI_INT, static_cast<int>(first), comm_), "Communicator");
  message.resize(length);
  check_mpi(MPI_Bcast(message.data(), length, MPI_CHAR, static_cast<int>(first), comm_), "Communicator");
  throw Error(text(message, " (found on rank ", first, ")"));
}

void Communicator::require_same(const char* call, const char* what, std::uint64_t digest) const {
  std::array<std::int64_t, 2> bounds{static_cast<std::int64_t>(digest), static_cast<std::int64_t>(~digest)};
  reduce(bounds, MPI_MIN);
  if (bounds[0] != ~bounds[1]) fail(call, "the ranks disagree about ", what, "; give every rank the same");
}

}  // namespace SameSum::Impl
