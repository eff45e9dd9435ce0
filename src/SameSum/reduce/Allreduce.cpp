#include "SameSum/reduce/Allreduce.hpp"

#include <cmath>

#include "SameSum/reduce/Accumulator.hpp"
#include "SameSum/support/Digest.hpp"

namespace SameSum::Impl {
namespace {

constexpr std::size_t few_parts = 7;  // their accumulators ride in the first collective, which MPI sends at once
constexpr std::size_t parts_per_round = std::size_t{1} << 18;
constexpr std::size_t least_share = 64;  // so that many ranks do not all send to all

/// Sums column n of `rows` rows. A sum and its error usually hold it exactly, and their own sum is then its rounding.
template <class Part>
void sum_columns(const Part* table, int rows, std::size_t columns, Part* sums) {
  const DefaultFloatMode mode;
  const auto two_sum = [](double& sum, double term) {
    const double before = std::exchange(sum, sum + term);
    const double taken = sum - before;
    return (before - (sum - taken)) + (term - taken);
  };
  constexpr std::size_t block = 256;
  for (std::size_t first = 0; first < columns; first += block) {
    const std::size_t count = std::min(block, columns - first);
    double sum[block] = {};
    double error[block] = {};
    double lost[block] = {};
    for (int row = 0; row < rows; ++row)
      for (std::size_t n = 0; n < count; ++n)
        lost[n] += std::abs(two_sum(error[n], two_sum(sum[n], as_double(table[row * columns + first + n]))));
    for (std::size_t n = 0; n < count; ++n) {
      if constexpr (std::is_floating_point_v<Part>) {
        if (lost[n] == 0 && (sizeof(Part) == sizeof(double) || error[n] == 0)) {
          sums[first + n] = static_cast<Part>(sum[n] + error[n]);
          continue;
        }
      }
      LongSum exact;
      for (int row = 0; row < rows; ++row) exact.add_term(table[row * columns + first + n]);
      sums[first + n] = exact.rounded<Part>();
    }
  }
}

/// Each rank gets every rank's terms for a share of the entries, and gives back their sums. That moves no more bytes
/// than a plain all-reduce.
template <class Part>
void sum_by_shares(const Communicator& ranks, std::span<Part> parts, std::vector<Part>& table) {
  const std::size_t share = std::max(least_share, (parts.size() + ranks.size() - 1) / ranks.size());
  const auto start_of = [&](std::size_t rank) {
    return static_cast<int>(std::min(parts.size(), rank * share) * sizeof(Part));
  };
  const int own_bytes = start_of(ranks.rank() + 1) - start_of(ranks.rank());
  std::vector<int> starts;
  std::vector<int> bytes;
  std::vector<int> row_starts;
  const std::vector<int> row_bytes(ranks.size(), own_bytes);
  for (int rank = 0; rank < ranks.size(); ++rank) {
    starts.push_back(start_of(rank));
    bytes.push_back(start_of(rank + 1) - start_of(rank));
    row_starts.push_back(rank * own_bytes);
  }
  check_mpi(MPI_Alltoallv(parts.data(), bytes.data(), starts.data(), MPI_BYTE, table.data(), row_bytes.data(),
                          row_starts.data(), MPI_BYTE, ranks.get()),
            allreduce_call);
  sum_columns(table.data(), ranks.size(), own_bytes / sizeof(Part), parts.data() + starts[ranks.rank()] / sizeof(Part));
  check_mpi(MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, parts.data(), bytes.data(), starts.data(), MPI_BYTE, ranks.get()),
            allreduce_call);
}

}  // namespace

template <class Part>
void allreduce_parts(MPI_Comm comm, std::span<Part> parts, const std::string& fault) {
  const Communicator ranks = Communicator::borrowed(comm, allreduce_call);
  const bool are_few = parts.size() <= few_parts;
  std::vector<Part> table;
  const std::string any_fault = !fault.empty() ? fault : fault_of(allreduce_call, [&] {
    if (!are_few) table.resize(std::min(parts.size(), parts_per_round) + least_share * ranks.size());
  });

  // The first collective has one size whatever the arguments, so that it can check them.
  std::array<LongSum, few_parts + 1> sums{};
  LongSum& checks = sums.back();
  const std::uint64_t digest = Digest().add(parts.size(), Format<Part>::fraction_bits).value();
  checks.digit[0] = any_fault.empty() ? 0 : 1;
  checks.digit[1] = digest;
  for (std::size_t n = 0; are_few && n < parts.size(); ++n) sums[n].add_term(parts[n]);
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, sums.data(), sums.size(), datatype_of_sums(1), accumulator_op(), comm),
            allreduce_call);
  if (checks.digit[0] != 0) ranks.throw_any(any_fault);
  if (checks.digit[1] != digest * ranks.size())
    fail(allreduce_call, "the ranks disagree about the count or the type; give every rank the same");

  for (std::size_t n = 0; are_few && n < parts.size(); ++n) parts[n] = sums[n].rounded<Part>();
  for (std::size_t done = 0; !are_few && done < parts.size(); done += parts_per_round)
    sum_by_shares(ranks, parts.subspan(done, std::min(parts_per_round, parts.size() - done)), table);
}

template void allreduce_parts(MPI_Comm, std::span<double>, const std::string&);
template void allreduce_parts(MPI_Comm, std::span<float>, const std::string&);
template void allreduce_parts(MPI_Comm, std::span<Half>, const std::string&);
template void allreduce_parts(MPI_Comm, std::span<BFloat16>, const std::string&);

}  // namespace SameSum::Impl
