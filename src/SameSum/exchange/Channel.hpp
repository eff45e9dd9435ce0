#pragma once

#include <optional>
#include <vector>

#include "SameSum/exchange/LoadedProgram.hpp"
#include "SameSum/exchange/Messages.hpp"

namespace SameSum::Impl {

/// The buffers and messages of one exchange in flight. All its jobs share one message per neighbour rank.
template <class Exec>
class Channel {
 public:
  struct Job {
    const LoadedProgram<Exec>* program;
    Operand operand;
  };

  Channel(const Communicator& comm, bool is_staged) : messages_(comm), is_staged_(is_staged) {}

  /// Does all that can fail on one rank alone, and changes no field.
  void prepare(const char* call, const Exec& exec, const std::vector<Job>& jobs);
  /// Sends, and then does the work that needs no message.
  void start(const char* call);
  void finish(const char* call);

  [[nodiscard]] std::size_t bytes() const { return buffer_.bytes() + staging_.bytes(); }

 private:
  using Space = typename Exec::memory_space;

  struct Stretch {
    Section::Kind kind;
    int rank;
    std::size_t number;  // among the sections of all jobs
    std::int64_t bytes;
  };

  void lay_out_buffer();
  void run(Pass::Stage stage) const;

  Messages messages_;
  bool is_staged_;
  std::optional<Exec> exec_;
  std::vector<Job> jobs_;
  std::vector<Stretch> stretches_;
  std::vector<std::int64_t> offsets_;
  std::vector<Message> sends_;
  std::vector<Message> receives_;
  std::int64_t sends_end_ = 0;  // the buffer holds what is sent, then what is received, then what is saved
  std::int64_t receives_end_ = 0;
  std::int64_t buffer_end_ = 0;
  Table<std::int64_t, Exec> section_offsets_;
  Buffer<char, Space> buffer_{"SameSum::exchange::buffer"};
  Buffer<char, StagingSpace<Exec>> staging_{"SameSum::exchange::staging"};
};

}  // namespace SameSum::Impl
