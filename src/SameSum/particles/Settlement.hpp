#pragma once

#include "SameSum/exchange/Messages.hpp"
#include "SameSum/mesh/FieldData.hpp"
#include "SameSum/particles/SettlementKernels.hpp"
#include "SameSum/support/Buffer.hpp"

namespace SameSum::Impl {

/// The end of a deposit: sums cross to the ranks that need them, unrounded, and are rounded into the field.
template <class Exec>
class Settlement {
 public:
  Settlement(const Exec& exec, const Communicator& comm, const BlockPlan& blocks, bool is_staged);

  /// Packs this rank's messages, and waits for them to be ready. Not collective.
  void pack(const Exec& exec, const Target& target);

  /// Tells the peers the sizes of the messages. Collective, also for a rank that has failed and packed nothing.
  void announce(const char* call);

  /// Collective. Exchanges the messages, writes the field, and closes all accounts but those of dropped terms.
  void settle(const char* call, const Exec& exec, const Target& target, std::uint32_t accounts_opened,
              const FieldPart& field);

  /// Collective. The rounded sum of each component's dropped terms on all ranks; closes those accounts.
  std::vector<double> total_dropped(const Exec& exec, const Target& target);

  [[nodiscard]] std::size_t bytes() const {
    return copies_.bytes() + first_copy_.bytes() + outgoing_.bytes() + incoming_.bytes() + sent_.bytes() +
           received_.bytes() + sent_on_host_.bytes() + received_on_host_.bytes();
  }

 private:
  using Space = typename Exec::memory_space;
  using Host = StagingSpace<Exec>;

  struct alignas(message_unit) Notice {
    std::int64_t bytes;
  };

  const Communicator& comm_;
  const BlockPlan& blocks_;
  bool is_staged_;
  Messages messages_;
  Table<Copy, Exec> copies_;
  Table<int, Exec> first_copy_;
  Table<Link, Exec> outgoing_;
  Table<Link, Exec> incoming_;
  Table<int, Exec> arrivals_;  // incoming links, by slot
  Table<int, Exec> first_arrival_;
  Table<int, Exec> receiving_slots_;

  std::vector<Notice> notices_out_;
  std::vector<Notice> notices_in_;
  std::vector<Message> notice_messages_;
  std::vector<Message> sends_;
  std::vector<Message> receives_;
  Buffer<Header, Space> headers_{"SameSum::deposit::headers"};
  Buffer<std::uint64_t, Space> counts_{"SameSum::deposit::counts"};
  Buffer<std::uint64_t, Host> counts_on_host_{"SameSum::deposit::counts_on_host"};
  Buffer<std::uint64_t, Space> starts_{"SameSum::deposit::message_starts"};
  Buffer<std::uint64_t, Host> starts_on_host_{"SameSum::deposit::message_starts_on_host"};
  Buffer<char, Space> sent_{"SameSum::deposit::sent"};
  Buffer<char, Space> received_{"SameSum::deposit::received"};
  Buffer<char, Host> sent_on_host_{"SameSum::deposit::sent_on_host"};
  Buffer<char, Host> received_on_host_{"SameSum::deposit::received_on_host"};
};

}  // namespace SameSum::Impl
