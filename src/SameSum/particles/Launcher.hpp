#pragma once

#include "SameSum/particles/ListKernels.hpp"
#include "SameSum/particles/TileKernel.hpp"

namespace SameSum::Impl {

/// The kernels that depend on the user's types. Everything else about a deposit is compiled into the library.
template <class Exec>
class Launcher {
 public:
  virtual void deposit_runs(const Exec& exec, const Job& job, const Batch& batch) const = 0;
  virtual void sort_pass(const Exec& exec, const Job& job, const Batch& batch, KeyCounters counters,
                         const Bins& bins) const = 0;
  /// The doubles in a copy of one particle, or zero if the particles cannot be copied.
  [[nodiscard]] virtual int record_length(int components) const = 0;
  virtual void deposit_bins(const Exec& exec, const Job& job, const Batch& batch, const Bins& bins,
                            int teams) const = 0;
  virtual void list_terms(const Exec& exec, const Job& job, const Batch& batch, const TermList& terms) const = 0;

 protected:
  ~Launcher() = default;
};

template <class Exec, class Source>
class LauncherFor final : public Launcher<Exec> {
 public:
  explicit LauncherFor(const Source& source) : source_(source) {}

  /// The host has its own path for this.
  void deposit_runs([[maybe_unused]] const Exec& exec, [[maybe_unused]] const Job& job,
                    [[maybe_unused]] const Batch& batch) const override {
    if constexpr (!runs_on_host<Exec>)
      for_each_team<tile_threads, Source::teams_per_processor>("SameSum::deposit::runs", exec, batch.runs,
                                                               TileKernel<Source, false>{source_, job, batch, {}});
  }

  void sort_pass(const Exec& exec, const Job& job, const Batch& batch, KeyCounters counters,
                 const Bins& bins) const override {
    for_each_team<list_threads>("SameSum::deposit::bin", exec, batch.runs,
                                BinKernel<Source>{source_, job, batch, counters, bins});
  }

  [[nodiscard]] int record_length([[maybe_unused]] int components) const override {
    if constexpr (Source::has_records) return Source::record_length(components);
    return 0;
  }

  void deposit_bins(const Exec& exec, const Job& job, const Batch& batch, const Bins& bins, int teams) const override {
    for_each_team<tile_threads, Source::teams_per_processor>("SameSum::deposit::bins", exec, teams,
                                                             TileKernel<Source, true>{source_, job, batch, bins});
  }

  void list_terms(const Exec& exec, const Job& job, const Batch& batch, const TermList& terms) const override {
    for_each_team<list_threads>("SameSum::deposit::list_terms", exec, batch.runs,
                                GatherKernel<Source>{source_, job, batch, terms});
  }

 private:
  Source source_;
};

}  // namespace SameSum::Impl
