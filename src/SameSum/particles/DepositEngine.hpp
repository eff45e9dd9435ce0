#pragma once

#include <functional>
#include <memory>

#include "SameSum/particles/DepositLevels.hpp"
#include "SameSum/particles/HostPath.hpp"
#include "SameSum/particles/Launcher.hpp"

namespace SameSum::Impl {

/// The user's lists of particles, without their type.
struct GivenLists {
  enum Grouping { OneForTheRank, OnePerBox, NamingTheirBox };
  struct Facts {
    std::int64_t size;
    int box;  // if it names one
  };

  Grouping grouping;
  const void* first;
  std::size_t count;
  std::size_t stride;
  std::size_t object_bytes;
  /// Throws if the list does not fit a field of so many components.
  Facts (*inspect)(const void* lists, std::size_t list, int components);
  const void* container;
};

/// What a DepositPlan does, without the types of its particles. Copies share their state. Since a rank must not
/// leave a collective call alone, the first fault is kept, and finish() throws it on every rank.
template <class Exec>
class DepositEngine {
 public:
  DepositEngine(const Exec& exec, const DepositLevel& level);

  void start(const Exec& exec, const FieldPart& field, Op op) const;
  /// `on_host` is given on a host space.
  void add(const GivenLists& lists, const Launcher<Exec>& launcher, bool is_spline,
           const HostPath::Share& on_host = {}) const;
  /// The built-in shapes, on the host.
  void add(const GivenLists& lists, const HostReader& reader) const;

  /// Keeps what `check` throws, for finish().
  void attempt(const std::function<void()>& check) const;

  struct SinkParts {
    Exec exec;
    Target target;  // after a fault it has no components, and takes no terms
    HostWindow* const* windows;
  };
  [[nodiscard]] SinkParts open_sink() const;

  /// Collective. `levels` go from coarse to fine. No field is written unless all are free of faults.
  static std::vector<DepositReport> finish(std::span<const DepositEngine> levels,
                                           const std::function<void()>& when_sound = {});
  void abandon() const noexcept;

  [[nodiscard]] std::size_t bytes() const;

 private:
  class State;
  [[nodiscard]] State& state() const;

  std::shared_ptr<State> state_;
};

}  // namespace SameSum::Impl
