#include "SameSum/particles/HostPath.hpp"

namespace SameSum::Impl {

void HostPath::start(const Target& target, const Span& reached, int workers) {
  if (locks_.empty()) locks_ = std::vector<std::atomic<bool>>(target.blocks.slots + 1);
  while (worker_count() < workers) workers_.push_back(std::make_unique<Worker>());
  windows_.clear();
  for (const auto& worker : workers_) {
    worker->writer.start(target, locks_.data());
    worker->window.start(worker->writer, reached);
    windows_.push_back(&worker->window);
  }
}

void HostPath::work(const Job& job, const Share& share, int worker, int workers) {
  const std::int64_t particles = job.lists.headers[job.lists.count].first_particle;
  const std::int64_t each = (particles + workers - 1) / workers;
  const std::int64_t first = std::min(particles, each * worker);
  try {
    share(*workers_[worker], job, first, std::min(particles, first + each));
    flush(worker);
  } catch (...) {
    has_failed_ = true;
    throw;
  }
}

void HostPath::discard() {
  if (has_failed_.exchange(false)) workers_.clear();
  for (const auto& worker : workers_) worker->window.discard();
}

std::size_t HostPath::bytes() const {
  std::size_t total = 0;
  for (const auto& worker : workers_) total += sizeof(Worker) + worker->sorter.bytes() + worker->window.bytes();
  return total;
}

}  // namespace SameSum::Impl
