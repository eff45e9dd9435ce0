#include "SameSum/reduce/Totals.hpp"

namespace SameSum::Impl {

void add_over_ranks(const char* call, MPI_Comm comm, std::span<WideSum> totals, const std::function<void()>& add_own) {
  const Communicator ranks = Communicator::borrowed(comm, call);
  const std::string fault = fault_of(call, add_own);
  for (WideSum& total : totals) total.relieve();
  std::int64_t& faults = totals.back().word[0] = fault.empty() ? 0 : 1;
  ranks.reduce({reinterpret_cast<std::int64_t*>(totals.data()), (totals.size() - 1) * WideSum::words + 1}, MPI_SUM);
  if (faults != 0) ranks.throw_any(fault);
}

}  // namespace SameSum::Impl
