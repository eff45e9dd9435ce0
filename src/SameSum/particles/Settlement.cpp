#include "SameSum/particles/Settlement.hpp"

#include <numeric>

#include "SameSum/support/Error.hpp"

namespace SameSum::Impl {
namespace {

constexpr std::int64_t word_bytes = sizeof(std::uint64_t);

std::int64_t end_of(const std::vector<Message>& messages) {
  return messages.empty() ? 0 : messages.back().offset + messages.back().bytes;
}

}  // namespace

template <class Exec>
Settlement<Exec>::Settlement(const Exec& exec, const Communicator& comm, const BlockPlan& blocks, bool is_staged)
    : comm_(comm), blocks_(blocks), is_staged_(is_staged), messages_(comm) {
  copies_.assign(exec, blocks.copies);
  first_copy_.assign(exec, blocks.first_copy);
  outgoing_.assign(exec, blocks.outgoing);
  incoming_.assign(exec, blocks.incoming);

  std::vector<int> first(blocks.corners.size() + 1);
  std::vector<int> slots;
  for (const Link& link : blocks.incoming)
    if (first[link.slot]++ == 0) slots.push_back(link.slot);
  std::partial_sum(first.begin(), first.end(), first.begin());
  std::vector<int> by_slot(blocks.incoming.size());
  for (std::size_t l = 0; l < by_slot.size(); ++l) by_slot[--first[blocks.incoming[l].slot]] = static_cast<int>(l);
  arrivals_.adopt(exec, std::move(by_slot));
  first_arrival_.adopt(exec, std::move(first));
  receiving_slots_.adopt(exec, std::move(slots));

  const auto peers = blocks.peers.size();
  notices_out_.resize(peers);
  notices_in_.resize(peers);
  for (std::size_t p = 0; p < peers; ++p)
    notice_messages_.push_back({blocks.peers[p], static_cast<std::int64_t>(p * sizeof(Notice)), sizeof(Notice)});
  starts_.reserve(3 * peers);
  starts_on_host_.reserve(3 * peers);
}

template <class Exec>
void Settlement<Exec>::pack(const Exec& exec, const Target& target) {
  const auto peers = blocks_.peers.size();
  if (peers == 0) return;
  const auto header_count = static_cast<std::int64_t>(outgoing_.size()) * target.components;
  headers_.reserve(header_count);
  counts_.reserve(peers);
  counts_on_host_.reserve(peers);
  zero_bytes(exec, counts_.data(), peers * word_bytes);
  for_each_index("SameSum::deposit::measure", exec, header_count,
                 MeasureLinks{target, outgoing_.data(), headers_.data(), counts_.data()});
  copy_bytes<Host, Space>(exec, counts_on_host_.data(), counts_.data(), peers * word_bytes);
  exec.fence("SameSum::deposit (the host lays out the messages)");

  sends_.clear();
  for (std::size_t p = 0; p < peers; ++p) {
    const std::int64_t links = blocks_.first_outgoing[p + 1] - blocks_.first_outgoing[p];
    const std::int64_t first_word = links * target.components * header_words;
    const auto words = first_word + static_cast<std::int64_t>(counts_on_host_.data()[p]);
    starts_on_host_.data()[p] = end_of(sends_) / word_bytes;
    starts_on_host_.data()[peers + p] = first_word;
    sends_.push_back({blocks_.peers[p], end_of(sends_), in_whole_units(words * word_bytes)});
    notices_out_[p].bytes = sends_.back().bytes;
  }
  sent_.reserve(with_room_to_grow(end_of(sends_), sent_.capacity()));
  copy_bytes<Space, Host>(exec, starts_.data(), starts_on_host_.data(), 2 * peers * word_bytes);
  for_each_team<PackLinks::threads>("SameSum::deposit::pack", exec, header_count,
                                    PackLinks{target, outgoing_.data(), headers_.data(), starts_.data(),
                                              static_cast<int>(peers), reinterpret_cast<std::uint64_t*>(sent_.data())});
  if (is_staged_) {
    sent_on_host_.reserve(sent_.capacity());
    copy_bytes<Host, Space>(exec, sent_on_host_.data(), sent_.data(), end_of(sends_));
  }
  exec.fence("SameSum::deposit (MPI is about to use the buffers)");
}

template <class Exec>
void Settlement<Exec>::announce(const char* call) {
  messages_.receive(call, reinterpret_cast<char*>(notices_in_.data()), notice_messages_);
  messages_.send(call, reinterpret_cast<const char*>(notices_out_.data()), notice_messages_);
  messages_.wait(call);

  receives_.clear();
  for (std::size_t p = 0; p < notices_in_.size(); ++p) {
    receives_.push_back({blocks_.peers[p], end_of(receives_), notices_in_[p].bytes});
  }
  require_sendable(call, receives_);
  received_.reserve(with_room_to_grow(end_of(receives_), received_.capacity()));
  if (is_staged_) received_on_host_.reserve(received_.capacity());
}

template <class Exec>
void Settlement<Exec>::settle(const char* call, const Exec& exec, const Target& target, std::uint32_t accounts_opened,
                              const FieldPart& field) {
  const auto peers = blocks_.peers.size();
  if (peers > 0) {
    messages_.receive(call, is_staged_ ? received_on_host_.data() : received_.data(), receives_);
    messages_.send(call, is_staged_ ? sent_on_host_.data() : sent_.data(), sends_);
    messages_.wait(call);
    if (is_staged_) copy_bytes<Space, Host>(exec, received_.data(), received_on_host_.data(), end_of(receives_));
    for (std::size_t p = 0; p < peers; ++p) starts_on_host_.data()[2 * peers + p] = receives_[p].offset / word_bytes;
    copy_bytes<Space, Host>(exec, starts_.data() + 2 * peers, starts_on_host_.data() + 2 * peers, peers * word_bytes);
  }

  const Arrivals arrivals{incoming_.data(),
                          arrivals_.data(),
                          first_arrival_.data(),
                          receiving_slots_.data(),
                          static_cast<int>(receiving_slots_.size()),
                          starts_.data() + 2 * peers,
                          reinterpret_cast<const std::uint64_t*>(received_.data())};
  Point axis_of{};
  for (int axis = 0; axis < 3; ++axis) axis_of[field.data->order[axis]] = axis;
  const auto round = [&](auto zero) {
    using Kernel = RoundAccounts<decltype(zero)>;
    for_each_team<Kernel::threads, 14>(
        "SameSum::deposit::round", exec, std::int64_t{arrivals.slot_count} * target.components + accounts_opened,
        Kernel{target, arrivals, copies_.data(), first_copy_.data(), field.data->patches.get(), axis_of, field.first});
  };
  if (field.data->type.scalar == Scalar::Float) {
    round(0.0F);
  } else {
    round(0.0);
  }
}

template <class Exec>
std::vector<double> Settlement<Exec>::total_dropped(const Exec& exec, const Target& target) {
  const std::size_t words = std::size_t{WideSum::words} * target.components;
  counts_.reserve(words);
  counts_on_host_.reserve(words);
  for_each_team<SumDropped::threads>("SameSum::deposit::sum_dropped", exec, target.components,
                                     SumDropped{target, reinterpret_cast<WideSum*>(counts_.data())});
  copy_bytes<Host, Space>(exec, counts_on_host_.data(), counts_.data(), words * word_bytes);
  exec.fence("SameSum::deposit (the host reports what was dropped)");
  comm_.reduce({reinterpret_cast<std::int64_t*>(counts_on_host_.data()), words}, MPI_SUM);
  std::vector<double> dropped(target.components);
  for (int c = 0; c < target.components; ++c)
    dropped[c] = reinterpret_cast<const WideSum*>(counts_on_host_.data())[c].rounded<double>();
  return dropped;
}

SAMESUM_INSTANTIATE(Settlement)

}  // namespace SameSum::Impl
