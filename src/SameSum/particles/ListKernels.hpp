#pragma once

#include "SameSum/exact/TermList.hpp"
#include "SameSum/particles/Outlets.hpp"
#include "SameSum/particles/Reading.hpp"

// Kernels that visit particles one by one, a team to a run.
namespace SameSum::Impl {

inline constexpr int list_threads = 256;

/// Calls `visit(list, request, located)` for each postponed particle of the team's run that is where it may be.
template <class Source, class Team, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void for_each_valid(const Team& team, const Source& source, const Job& job,
                                                const Batch& batch, const Visit& visit) {
  const Run run = job.lists.run(batch.first_run + team.league_rank());
  const auto& list = job.lists.object<typename Source::List>(run.list);
  const ListHeader header = job.lists.headers[run.list];
  batch.for_each_postponed(team, run, [&](int in_batch) {
    const std::int64_t particle = batch.first_particle + in_batch;
    const Request request{particle - header.first_particle, particle, 0, 0};
    Located at{};
    if (source.read(job.target, list, request.index, particle, at) &&
        job.lists.template care_for<Source::dimensions>(job.target, header, at.cell, particle) != Care::None)
      visit(list, request, at);
  });
}

/// Both passes of a counting sort by block. The first, which has no list of particles to fill, counts the postponed
/// particles.
template <class Source>
struct BinKernel {
  Source source;
  Job job;
  Batch batch;
  KeyCounters counters;
  Bins bins;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    for_each_valid(team, source, job, batch, [&](const auto& list, const Request& request, const Located& located) {
      int* counter = counters.of(job.target.blocks.slot_of(job.target.home_of(located.cell)));
      if (bins.particles == nullptr) return Kokkos::atomic_inc(counter);
      const int place = Kokkos::atomic_fetch_add(counter, 1);
      bins.particles[place] = static_cast<int>(request.particle - batch.first_particle);
      if constexpr (Source::has_records)
        if (bins.records != nullptr) source.write_record(job.target, list, request.index, bins.records, place);
    });
  }
};

struct ListOutlet : Reporter {
  const TermList& list;
  int component;

  KOKKOS_FORCEINLINE_FUNCTION void add(const Point& point, double term) const {
    append(target, list, point, component, term, particle);
  }

  static SAMESUM_OUT_OF_LINE void append(const Target& target, const TermList& list, Point point, int component,
                                         double term, std::int64_t particle) {
    if (is_nothing(term)) return;
    const auto address = target.address_of(point, component, particle);
    if (address.offset >= 0 && !list.append({address.is_negated ? -term : term, address.account, address.offset}))
      target.add_at(address, term, Access::Shared);
  }
};

/// Lists all terms for GatherSort. Any that do not fit go straight to the pages.
template <class Source>
struct GatherKernel {
  Source source;
  Job job;
  Batch batch;
  TermList terms;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    for_each_valid(team, source, job, batch, [&](const auto& list, Request request, const Located& located) {
      for (; request.component < job.target.components; ++request.component) {
        request.nodal = job.target.rules[request.component].nodal;
        ListOutlet outlet{{job.target, request.particle}, terms, request.component};
        source.some_terms(job, list, request, located, 0, 1, outlet);
      }
    });
  }
};

}  // namespace SameSum::Impl
