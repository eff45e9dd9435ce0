// FIXME_NVCC: its device pass would unroll these host-only loops, slowly.
#ifndef __CUDA_ARCH__

#include "SameSum/exact/HostSummer.hpp"

namespace SameSum::Impl {

void HostSummer::count_batch() {
  if (++batches_ % (1U << 16U) == 0) sum_.relieve();
}

void HostSummer::add(double (&terms)[batch_length]) {
  levels_.add(terms, sum_);
  count_batch();
}

void HostSummer::add_products(double (&terms)[2 * batch_length]) {
  levels_.add_products(terms, sum_);
  count_batch();
}

void HostSummer::add_to(WideSum& total) {
  levels_.flush(sum_);
  sum_.relieve();
  for (int w = 0; w < WideSum::words; ++w)
    if (sum_.word[w] != 0) Kokkos::atomic_add(total.word + w, sum_.word[w]);
}

}  // namespace SameSum::Impl

#endif
