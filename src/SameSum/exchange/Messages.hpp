#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "SameSum/support/Choices.hpp"
#include "SameSum/support/Communicator.hpp"

namespace SameSum::Impl {

/// Messages are counted in units of this many bytes, so that one can hold 32 GiB.
inline constexpr std::int64_t message_unit = 16;

inline std::int64_t in_whole_units(std::int64_t bytes) {
  return (bytes + message_unit - 1) / message_unit * message_unit;
}

/// A stretch of a buffer that goes to one rank, or comes from one.
struct Message {
  int rank;
  std::int64_t offset;
  std::int64_t bytes;
};

/// Throws if a message is too large. Ask before any is posted.
void require_sendable(const char* call, std::span<const Message> messages);

/// Whether messages must pass through host memory.
bool needs_staging(Transport transport, bool buffers_are_on_host);

/// The messages of one exchange. Exchanges on one communicator match in the order in which they start.
class Messages {
 public:
  explicit Messages(const Communicator& comm);
  Messages(const Messages&) = delete;
  Messages& operator=(const Messages&) = delete;
  ~Messages();

  void send(const char* call, const char* buffer, std::span<const Message> messages);
  void receive(const char* call, char* buffer, std::span<const Message> messages);

  /// Waits for all that was posted. Throws if a message did not have the expected size.
  void wait(const char* call);

 private:
  const Communicator& comm_;
  MPI_Datatype unit_ = MPI_DATATYPE_NULL;
  std::vector<MPI_Request> requests_;
  std::vector<MPI_Status> statuses_;
  std::vector<int> expected_units_;  // negative for a send
};

}  // namespace SameSum::Impl
