#include "SameSum/check/Inspection.hpp"

namespace SameSum::Impl {

void Findings::gather(const char* call, MPI_Comm comm, const std::function<void()>& inspect) {
  const Communicator ranks = Communicator::borrowed(comm, call);
  const std::string fault =
      fault_of(call, [&] { is_for_log() ? add_over_ranks(call, comm, sums, inspect) : inspect(); });
  constexpr std::uint64_t top_bit = std::uint64_t{1} << 63U;  // some MPI libraries compare unsigned words as signed
  std::vector<std::uint64_t> hashes;
  std::vector<std::int64_t> ranges;
  for (const Summary& summary : summaries) {
    hashes.insert(hashes.end(), {summary.hash.low, summary.hash.high});
    for (const std::uint64_t end : {summary.lowness, summary.highness})
      ranges.push_back(static_cast<std::int64_t>(end ^ top_bit));
  }
  hashes.push_back(fault.empty() ? 0 : 1);
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, hashes.data(), static_cast<int>(hashes.size()), MPI_UINT64_T, MPI_SUM, comm),
            call);
  if (hashes.back() != 0) ranks.throw_any(fault);
  if (is_for_log()) ranks.reduce(ranges, MPI_MAX);
  for (std::size_t n = 0; n < summaries.size(); ++n)
    summaries[n] = {{hashes[2 * n], hashes[2 * n + 1]}, ranges[2 * n] ^ top_bit, ranges[2 * n + 1] ^ top_bit};
}

Summary Findings::of_all_blocks() const {
  Summary all;
  for (const Summary& summary : summaries) all.merge(summary);
  return all;
}

}  // namespace SameSum::Impl
