#pragma once

#include "SameSum/particles/KernelSource.hpp"
#include "SameSum/particles/TermCache.hpp"

namespace SameSum {

/// Takes the place of a ScatterView or of atomic adds in the user's own kernel. Capture it by value, and call
/// `add(i, j, k, component, value)` with the layout's indices, one per direction.
template <int Dim, class Exec = Kokkos::DefaultExecutionSpace>
class Sink : public Impl::SinkInterface<Dim, Sink<Dim, Exec>> {
 public:
  /// The sink, for one thread. It has the same add().
  class Access : public Impl::SinkInterface<Dim, Access> {
   public:
    KOKKOS_FORCEINLINE_FUNCTION explicit Access(const Sink& sink) : sink_(sink), components_(sink.target_.components) {
      if constexpr (Impl::runs_on_host<Exec>) {
        KOKKOS_IF_ON_HOST(
            (thread_ = sink.threads_.acquire(); cache_ = components_ > 0 ? sink.caches_[thread_] : nullptr;))
      }
    }
    Access(const Access&) = delete;
    Access& operator=(const Access&) = delete;
    KOKKOS_FORCEINLINE_FUNCTION ~Access() {
      if constexpr (Impl::runs_on_host<Exec>) {
        KOKKOS_IF_ON_HOST((sink_.threads_.release(thread_);))
      }
    }

    KOKKOS_FORCEINLINE_FUNCTION void put(const Impl::Index& index, int component, double term) const {
      const Impl::Target& target = sink_.target_;
      if (static_cast<unsigned>(component) >= components_) [[unlikely]] {
        if (components_ > 0) target.report_index(Impl::NoSuchComponent, -1, component, 0, 0, 0);
      } else if constexpr (Impl::runs_on_host<Exec>) {
        KOKKOS_IF_ON_HOST((cache_->add(index, component, term);))
      } else if (!Impl::is_nothing(term)) {
        const Impl::Index at = index.minus<Dim>(target.frame.first_index);
        target.add_from_sink<Dim>(at[0], at[1], at[2], component, term);
      }
    }

   private:
    const Sink& sink_;
    unsigned components_;
    int thread_ = 0;
    Impl::TermCache* cache_ = nullptr;
  };

  Sink(const Exec& exec, const Impl::Target& target, Impl::TermCache* const* caches)
      : target_(target), caches_(caches), threads_(exec) {}

  /// On the host, taking this once for many terms is faster than the sink's own add().
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Access access() const { return Access(*this); }

  KOKKOS_FORCEINLINE_FUNCTION void put(const Impl::Index& index, int component, double term) const {
    access().put(index, component, term);
  }

 private:
  struct NoThreads {
    explicit NoThreads(const Exec& /*unused*/) {}
  };
  using Threads = Kokkos::Experimental::UniqueToken<Exec, Kokkos::Experimental::UniqueTokenScope::Global>;

  Impl::Target target_;
  Impl::TermCache* const* caches_;
  std::conditional_t<Impl::runs_on_host<Exec>, Threads, NoThreads> threads_;
};

}  // namespace SameSum
