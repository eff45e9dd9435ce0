#include "SameSum/support/InstanceScratch.hpp"

#include <map>

#include "SameSum/support/Buffer.hpp"

namespace SameSum::Impl {

template <class Exec>
struct InstanceScratch<Exec>::Buffers {
  std::mutex mutex;
  Buffer<char, typename Exec::memory_space> zeros{"SameSum::scratch::zeros"};
  Buffer<char, StagingSpace<Exec>> on_host{"SameSum::scratch::on_host"};
  Buffer<std::uint64_t, typename Exec::memory_space> stamped{"SameSum::scratch::stamped"};
  std::uint32_t stamp = 0;
};

template <class Exec>
typename InstanceScratch<Exec>::Buffers& InstanceScratch<Exec>::buffers_of(const Exec& exec) {
  static std::mutex mutex;
  // Kokkos forbids freeing its memory at exit, so a program that never finalizes it leaves this to the system.
  static auto& all = *new std::map<std::uint32_t, Buffers>;
  const std::scoped_lock lock(mutex);
  if (all.empty()) Kokkos::push_finalize_hook([] { all.clear(); });
  return all[Kokkos::Tools::Experimental::device_id(exec)];
}

template <class Exec>
InstanceScratch<Exec>::InstanceScratch(const Exec& exec)
    : exec_(exec), buffers_(buffers_of(exec)), lock_(buffers_.mutex) {}

template <class Exec>
void* InstanceScratch<Exec>::zeros(std::size_t bytes) {
  if (buffers_.zeros.reserve(bytes)) zero_bytes(exec_, buffers_.zeros.data(), bytes);
  return buffers_.zeros.data();
}

template <class Exec>
void* InstanceScratch<Exec>::on_host(std::size_t bytes) {
  buffers_.on_host.reserve(bytes);
  return buffers_.on_host.data();
}

template <class Exec>
StampedWords InstanceScratch<Exec>::stamped(std::size_t words) {
  auto& stamped = buffers_.stamped;
  if (stamped.reserve(with_room_to_grow(words, stamped.capacity())) || ++buffers_.stamp == 0) {
    zero_bytes(exec_, stamped.data(), stamped.bytes());
    buffers_.stamp = 1;
  }
  return {stamped.data(), buffers_.stamp};
}

SAMESUM_FOR_DEVICE_SPACE(InstanceScratch)

}  // namespace SameSum::Impl
