#pragma once

#include <map>

namespace Tests {

/// While one exists, it sees the library's sends through MPI's profiling interface, and can hold each one back.
class MessageSpy {
 public:
  explicit MessageSpy(int most_microseconds_of_delay = 0);
  MessageSpy(const MessageSpy&) = delete;
  MessageSpy& operator=(const MessageSpy&) = delete;
  ~MessageSpy();

  int most_delay;
  MessageSpy* outer;
  std::map<int, int> sends_to;
};

}  // namespace Tests
