#pragma once

#include <functional>
#include <span>
#include <vector>

#include "SameSum/check/Hash.hpp"
#include "SameSum/reduce/Totals.hpp"
#include "SameSum/support/Buffer.hpp"

// One pass over some data for its hash, and for a log another for its sum.
namespace SameSum::Impl {

struct Findings {
  /// For a log, the ranges and the sums are wanted too.
  Findings(int blocks, bool is_for_log) : summaries(blocks), sums(is_for_log ? blocks + 1 : 0) {}

  [[nodiscard]] bool is_for_log() const { return !sums.empty(); }

  /// Collective. Calls `inspect`, and merges what all ranks found. What it throws is thrown on every rank.
  void gather(const char* call, MPI_Comm comm, const std::function<void()>& inspect);

  [[nodiscard]] Summary of_all_blocks() const;

  std::vector<Summary> summaries;
  std::vector<WideSum> sums;  // with a spare
};

/// A source has `chunks()`, and `summarize<WithRange>(chunk, summary)` adds this lane's share of one, whose block is
/// `block_of(chunk)`.
template <class Source, bool WithRange>
struct SummaryKernel {
  static constexpr int threads = 256;
  Source source;
  std::int64_t chunks;
  std::int64_t teams;
  Summary* summaries;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int groups = threads_in<threads>(team) / Lanes::count();
    const std::int64_t end = chunks * (team.league_rank() + 1) / teams;
    Summary summary;
    int block = 0;
    for (std::int64_t chunk = chunks * team.league_rank() / teams + team.team_rank() / Lanes::count(); chunk < end;
         chunk += groups) {
      if (const int next = source.block_of(chunk); next != block) {
        flush(summary, block);
        summary = {};
        block = next;
      }
      source.template summarize<WithRange>(chunk, summary);
    }
    flush(summary, block);
  }

  KOKKOS_FUNCTION void flush(const Summary& summary, int block) const {
    Summary& total = summaries[block];
    const Hash hash{Lanes::sum(summary.hash.low), Lanes::sum(summary.hash.high)};
    if (Lanes::rank() == 0 && (hash.low | hash.high) != 0) {
      Kokkos::atomic_add(&total.hash.low, hash.low);
      Kokkos::atomic_add(&total.hash.high, hash.high);
    }
    if constexpr (WithRange) {
      if (summary.lowness > Kokkos::atomic_load(&total.lowness)) Kokkos::atomic_max(&total.lowness, summary.lowness);
      if (summary.highness > Kokkos::atomic_load(&total.highness))
        Kokkos::atomic_max(&total.highness, summary.highness);
    }
  }
};

/// Fills the summaries from `source_at(n)`, for each n below `count`. Waits for `exec`.
template <class Exec, class SourceAt>
void summarize(const Exec& exec, std::size_t count, const SourceAt& source_at, Findings& findings) {
  using Source = decltype(source_at(0));
  const auto launch_all = [&](Summary* summaries) {
    for (std::size_t n = 0; n < count; ++n) {
      const Source source = source_at(n);
      const std::int64_t chunks = source.chunks();
      const std::int64_t teams = runs_on_host<Exec>
                                     ? std::min<std::int64_t>(chunks, 4 * exec.concurrency())
                                     : std::min<std::int64_t>((chunks + 7) / 8, exec.concurrency() / 128);
      const auto launch = [&](const auto& kernel) {
        for_each_team<256, 4>("SameSum::fingerprint", exec, teams, kernel);
      };
      findings.is_for_log() ? launch(SummaryKernel<Source, true>{source, chunks, teams, summaries})
                            : launch(SummaryKernel<Source, false>{source, chunks, teams, summaries});
    }
  };
  if constexpr (runs_on_host<Exec>) {
    launch_all(findings.summaries.data());
  } else {
    for (std::size_t n = 0; n < count; ++n) (void)source_at(n);  // it may throw, and the zeros must then be clean
    const std::size_t bytes = findings.summaries.size() * sizeof(Summary);
    InstanceScratch<Exec> scratch(exec);
    void* on_device = scratch.zeros(bytes);
    void* on_host = scratch.on_host(bytes);
    launch_all(static_cast<Summary*>(on_device));
    copy_bytes<StagingSpace<Exec>, typename Exec::memory_space>(exec, on_host, on_device, bytes);
    zero_bytes(exec, on_device, bytes);
    exec.fence("SameSum::fingerprint (the host reads the result)");
    std::copy_n(static_cast<const Summary*>(on_host), findings.summaries.size(), findings.summaries.data());
  }
}

/// Adds the values of `source_at(n)` to the sum of `block_at(n)`, for each n below `count`. Waits for `exec`.
template <class Exec, class SourceAt, class BlockAt>
void add_to_sums(const Exec& exec, std::size_t count, const SourceAt& source_at, const BlockAt& block_at,
                 Findings& findings) {
  std::vector<WideSum> totals(count);
  add_sources({"Recorder::record", "SameSum::record"}, exec, static_cast<int>(count), source_at, totals.data());
  for (std::size_t n = 0; n < count; ++n) findings.sums[block_at(n)].merge(totals[n]);
}

}  // namespace SameSum::Impl
