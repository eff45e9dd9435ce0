#pragma once

#include "SameSum/particles/HostWindow.hpp"
#include "SameSum/particles/KernelSource.hpp"

namespace SameSum {
namespace Impl {

/// What a sink holds, and what one thread takes from it, on a device.
template <class Exec>
struct DeviceSinkState {
  Target target;

  DeviceSinkState(const Exec& /*unused*/, const Target& given, HostWindow* const* /*unused*/) : target(given) {}

  struct Share {
    const DeviceSinkState& state;

    template <int Dim>
    KOKKOS_FORCEINLINE_FUNCTION void add(const Index& index, int component, double term) const {
      const Target& sums = state.target;
      if (!sums.has_or_report(component) || is_nothing(term)) return;
      const Index at = index.minus<Dim>(sums.frame.first_index);
      sums.add_from_sink<Dim>(at[0], at[1], at[2], component, term);
    }
  };
};

/// The same on the host.
template <class Exec>
struct HostSinkState {
  ThreadNumbers<Exec> threads;
  HostWindow* const* windows;

  HostSinkState(const Exec& exec, const Target& /*unused*/, HostWindow* const* given) : threads(exec), windows(given) {}

  struct Share {
    const HostSinkState& state;
    int thread = state.threads.acquire();
    HostWindow::Handle window{*state.windows[thread]};

    KOKKOS_FORCEINLINE_FUNCTION ~Share() { KOKKOS_IF_ON_HOST((state.threads.release(thread);)) }

    template <int Dim>
    KOKKOS_FORCEINLINE_FUNCTION void add([[maybe_unused]] const Index& index, [[maybe_unused]] int component,
                                         [[maybe_unused]] double term) const {
      KOKKOS_IF_ON_HOST((window.add<Dim>(index, component, term);))
    }
  };
};

}  // namespace Impl

/// Takes the place of a ScatterView or of atomic adds in the user's own kernel. Capture it by value, and call
/// `add(i, j, k, component, value)` with the layout's indices, one per direction.
template <int Dim, class Exec = Kokkos::DefaultExecutionSpace>
class Sink : public Impl::SinkInterface<Dim, Sink<Dim, Exec>> {
  using State = std::conditional_t<Impl::runs_on_host<Exec>, Impl::HostSinkState<Exec>, Impl::DeviceSinkState<Exec>>;

 public:
  /// The sink, for one thread. It has the same add().
  class Access : public Impl::SinkInterface<Dim, Access> {
   public:
    KOKKOS_FORCEINLINE_FUNCTION explicit Access(const Sink& sink) : share_{sink.state_} {}
    Access(const Access&) = delete;
    Access& operator=(const Access&) = delete;

    KOKKOS_FORCEINLINE_FUNCTION void put(const Impl::Index& index, int component, double term) const {
      share_.template add<Dim>(index, component, term);
    }

   private:
    typename State::Share share_;
  };

  Sink(const Exec& exec, const Impl::Target& target, Impl::HostWindow* const* windows)
      : state_(exec, target, windows) {}

  /// On the host, taking this once for a particle is faster than the sink's own add().
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Access access() const { return Access(*this); }

  KOKKOS_FORCEINLINE_FUNCTION void put(const Impl::Index& index, int component, double term) const {
    access().put(index, component, term);
  }

 private:
  State state_;
};

}  // namespace SameSum
