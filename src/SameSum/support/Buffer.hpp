#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "SameSum/support/Spaces.hpp"

namespace SameSum::Impl {

template <class Space>
using RawBytes = Kokkos::View<char*, Space, Kokkos::MemoryUnmanaged>;

/// Host memory that copies to and from `Exec` at full speed.
template <class Exec>
using StagingSpace = std::conditional_t<runs_on_host<Exec>, Kokkos::HostSpace, Kokkos::SharedHostPinnedSpace>;

/// Copies in the order of `exec`, and does not wait.
template <class ToSpace, class FromSpace, class Exec>
void copy_bytes(const Exec& exec, void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  using Source = Kokkos::View<const char*, FromSpace, Kokkos::MemoryUnmanaged>;
  Kokkos::deep_copy(exec, RawBytes<ToSpace>(static_cast<char*>(to), bytes),
                    Source(static_cast<const char*>(from), bytes));
}

template <class Exec>
void zero_bytes(const Exec& exec, void* data, std::size_t bytes) {
  if (bytes > 0) Kokkos::deep_copy(exec, RawBytes<typename Exec::memory_space>(static_cast<char*>(data), bytes), '\0');
}

/// A capacity for a size that creeps up from call to call.
inline std::size_t with_room_to_grow(std::size_t size, std::size_t capacity) {
  return size <= capacity ? capacity : size + size / 8;
}

/// Uninitialized memory that grows only at a new high-water mark.
template <class T, class Space>
class Buffer {
 public:
  explicit Buffer(const char* label) : label_(label) {}

  /// Returns whether it grew, which loses the contents.
  bool reserve(std::size_t count) {
    if (count <= capacity()) return false;
    bytes_ = {};
    bytes_ = decltype(bytes_)(Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string(label_)), count * sizeof(T));
    return true;
  }

  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(bytes_.data()); }
  [[nodiscard]] std::size_t capacity() const { return bytes_.size() / sizeof(T); }
  [[nodiscard]] std::size_t bytes() const { return bytes_.size(); }

 private:
  const char* label_;
  Kokkos::View<char*, Space> bytes_;
};

/// A list that the host writes and kernels read. Giving it the same contents again costs no copy.
template <class T, class Exec>
class Table {
 public:
  void assign(const Exec& exec, std::span<const T> items) {
    const auto bytes = items.size_bytes();
    if (items.size() == host_.size() && (bytes == 0 || std::memcmp(items.data(), host_.data(), bytes) == 0)) return;
    adopt(exec, {items.begin(), items.end()});
  }

  void adopt(const Exec& exec, std::vector<T>&& items) {
    if (!host_.empty()) exec.fence("SameSum::Table (earlier work may still read the old contents)");
    host_.clear();
    if constexpr (!runs_on_host<Exec>) {
      device_.reserve(items.size());
      copy_bytes<typename Exec::memory_space, Kokkos::HostSpace>(exec, device_.data(), items.data(),
                                                                 items.size() * sizeof(T));
    }
    host_ = std::move(items);
  }

  [[nodiscard]] const T* data() const { return runs_on_host<Exec> ? host_.data() : device_.data(); }
  [[nodiscard]] std::size_t size() const { return host_.size(); }
  [[nodiscard]] std::size_t bytes() const { return host_.size() * sizeof(T); }

 private:
  std::vector<T> host_;
  Buffer<T, typename Exec::memory_space> device_{"SameSum::table"};
};

}  // namespace SameSum::Impl
