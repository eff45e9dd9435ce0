#include "SameSum/exchange/Channel.hpp"

#include <tuple>

namespace SameSum::Impl {

template <class Exec>
void Channel<Exec>::lay_out_buffer() {
  stretches_.clear();
  for (const Job& job : jobs_) {
    const Operand& operand = job.operand;
    const std::int64_t scalar_bytes = operand.scalar == Scalar::Float || operand.scalar == Scalar::Word32 ? 4 : 8;
    for (const Section& section : job.program->sections())
      stretches_.push_back({section.kind, section.rank, stretches_.size(),
                            in_whole_units(section.points * operand.components * operand.lanes * scalar_bytes)});
  }
  std::sort(stretches_.begin(), stretches_.end(), [](const Stretch& a, const Stretch& b) {
    return std::tie(a.kind, a.rank, a.number) < std::tie(b.kind, b.rank, b.number);
  });

  sends_.clear();
  receives_.clear();
  offsets_.resize(stretches_.size());
  std::int64_t end = sends_end_ = receives_end_ = 0;
  for (const Stretch& stretch : stretches_) {
    offsets_[stretch.number] = end;
    end += stretch.bytes;
    if (stretch.kind == Section::Saved) continue;
    auto& messages = stretch.kind == Section::Send ? sends_ : receives_;
    if (messages.empty() || messages.back().rank != stretch.rank)
      messages.push_back({stretch.rank, end - stretch.bytes, 0});
    messages.back().bytes += stretch.bytes;
    if (stretch.kind == Section::Send) sends_end_ = end;
    receives_end_ = end;
  }
  buffer_end_ = end;
}

template <class Exec>
void Channel<Exec>::run(Pass::Stage stage) const {
  std::size_t first_section = 0;
  for (const Job& job : jobs_) {
    const std::int64_t* offsets =
        section_offsets_.size() > first_section ? section_offsets_.data() + first_section : nullptr;
    job.program->run(*exec_, stage, job.operand, buffer_.data(), offsets);
    first_section += job.program->sections().size();
  }
}

template <class Exec>
void Channel<Exec>::prepare(const char* call, const Exec& exec, const std::vector<Job>& jobs) {
  if (exec_ && *exec_ != exec) exec_->fence("SameSum::exchange (another instance last used these buffers)");
  exec_ = exec;
  jobs_ = jobs;
  lay_out_buffer();
  require_sendable(call, sends_);
  require_sendable(call, receives_);
  buffer_.reserve(buffer_end_);
  if (is_staged_) staging_.reserve(receives_end_);
  if (buffer_end_ > 0) section_offsets_.assign(exec, offsets_);
}

template <class Exec>
void Channel<Exec>::start(const char* call) {
  const Exec& exec = *exec_;
  run(Pass::Packing);
  if (receives_end_ > 0) {
    if (is_staged_) copy_bytes<StagingSpace<Exec>, Space>(exec, staging_.data(), buffer_.data(), sends_end_);
    exec.fence("SameSum::exchange (MPI is about to use the buffers)");
    char* wire = is_staged_ ? staging_.data() : buffer_.data();
    messages_.receive(call, wire, receives_);
    messages_.send(call, wire, sends_);
  }
  run(Pass::BeforeMessages);
}

template <class Exec>
void Channel<Exec>::finish(const char* call) {
  messages_.wait(call);
  if (is_staged_)
    copy_bytes<Space, StagingSpace<Exec>>(*exec_, buffer_.data() + sends_end_, staging_.data() + sends_end_,
                                          receives_end_ - sends_end_);
  run(Pass::AfterMessages);
}

SAMESUM_INSTANTIATE(Channel)

}  // namespace SameSum::Impl
