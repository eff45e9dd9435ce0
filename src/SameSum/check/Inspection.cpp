#include "SameSum/check/Inspection.hpp"

namespace SameSum::Impl {

void Findings::gather(const char* call, MPI_Comm comm, const std::function<void()>& inspect) {
  const Communicator ranks = Communicator::borrowed(comm, call);
  const std::string fault =
      fault_of(call, [&] { is_for_log() ? add_over_ranks(call, comm, sums, inspect) : inspect(); });
  const auto combine = [&](std::vector<std::uint64_t>& words, MPI_Op op) {
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, words.data(), static_cast<int>(words.size()), MPI_UINT64_T, op, comm), call);
  };
  std::vector<std::uint64_t> hashes;
  std::vector<std::uint64_t> ranges;
  for (const Summary& summary : summaries) {
    hashes.insert(hashes.end(), {summary.hash.low, summary.hash.high});
    ranges.insert(ranges.end(), {summary.lowness, summary.highness});
  }
  hashes.push_back(fault.empty() ? 0 : 1);
  combine(hashes, MPI_SUM);
  if (hashes.back() != 0) ranks.throw_any(fault);
  if (is_for_log()) combine(ranges, MPI_MAX);
  for (std::size_t n = 0; n < summaries.size(); ++n)
    summaries[n] = {{hashes[2 * n], hashes[2 * n + 1]}, ranges[2 * n], ranges[2 * n + 1]};
}

Summary Findings::of_all_blocks() const {
  Summary all;
  for (const Summary& summary : summaries) all.merge(summary);
  return all;
}

}  // namespace SameSum::Impl
