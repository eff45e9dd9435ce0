#include "SameSum/exchange/Messages.hpp"

#include <Kokkos_Macros.hpp>
#include <limits>

#if defined(OPEN_MPI) && __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

#include "SameSum/support/Error.hpp"

namespace SameSum::Impl {
namespace {

constexpr int tag = 0;

bool mpi_is_gpu_aware() {
#if defined(KOKKOS_ENABLE_CUDA) && (defined(OMPI_HAVE_MPI_EXT_CUDA) || defined(MPIX_GPU_SUPPORT_CUDA))
  return MPIX_Query_cuda_support() == 1;
#elif defined(KOKKOS_ENABLE_HIP) && defined(OMPI_HAVE_MPI_EXT_ROCM)
  return MPIX_Query_rocm_support() == 1;
#elif defined(KOKKOS_ENABLE_HIP) && defined(MPIX_GPU_SUPPORT_HIP)
  return MPIX_Query_hip_support() == 1;
#else
  return false;
#endif
}

int units_of(const Message& message) { return static_cast<int>(message.bytes / message_unit); }

}  // namespace

void require_sendable(const char* call, std::span<const Message> messages) {
  for (const Message& message : messages)
    if (message.bytes / message_unit > std::numeric_limits<int>::max())
      fail(call, "a message to or from rank ", message.rank,
           " is past the limit of 32 GiB; pass fewer components at once");
}

bool needs_staging(Transport transport, bool buffers_are_on_host) {
  return transport == Transport::Auto ? !buffers_are_on_host && !mpi_is_gpu_aware() : transport == Transport::Staged;
}

Messages::Messages(const Communicator& comm) : comm_(comm) {
  MPI_Type_contiguous(message_unit, MPI_BYTE, &unit_);
  MPI_Type_commit(&unit_);
}

Messages::~Messages() {
  if (mpi_is_running()) MPI_Type_free(&unit_);
}

void Messages::send(const char* call, const char* buffer, std::span<const Message> messages) {
  for (const Message& message : messages) {
    const int units = units_of(message);
    expected_units_.push_back(-1);
    check_mpi(
        MPI_Isend(buffer + message.offset, units, unit_, message.rank, tag, comm_.get(), &requests_.emplace_back()),
        call);
  }
}

void Messages::receive(const char* call, char* buffer, std::span<const Message> messages) {
  for (const Message& message : messages) {
    const int units = units_of(message);
    expected_units_.push_back(units);
    check_mpi(
        MPI_Irecv(buffer + message.offset, units, unit_, message.rank, tag, comm_.get(), &requests_.emplace_back()),
        call);
  }
}

void Messages::wait(const char* call) {
  if (requests_.empty()) return;
  statuses_.resize(requests_.size());
  const int result = MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), statuses_.data());
  bool sizes_agree = result != MPI_ERR_IN_STATUS;
  for (std::size_t r = 0; r < requests_.size() && result == MPI_SUCCESS; ++r) {
    int units = -1;
    if (expected_units_[r] >= 0) MPI_Get_count(&statuses_[r], unit_, &units);
    sizes_agree = sizes_agree && units == expected_units_[r];
  }
  requests_.clear();
  expected_units_.clear();
  if (!sizes_agree)
    fail(call, "a message failed or had the wrong size; pass the same fields on every rank, in the same order");
  check_mpi(result, call);
}

}  // namespace SameSum::Impl
