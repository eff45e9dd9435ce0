#pragma once

// clang-format off
#include "SameSum/interop/AmrexRuntime.hpp"
#include "SameSum/support/Digest.hpp"
#include "SameSum/support/Recent.hpp"
// clang-format on

namespace SameSum::Amrex {

template <class T>
using FieldOf = Field<T, dimensions, Exec::memory_space>;

inline Widths<dimensions> widths_of(const amrex::IntVect& widths) { return widths.toArray(); }

/// The layouts, fields and plans of the grids that were used last. Keep one for the whole run, and make it after
/// amrex::Initialize. It finds a regrid by itself. All ranks must use it alike, from one host thread.
class PlanCache {
 public:
  /// It keeps so many of each kind.
  explicit PlanCache(std::size_t capacity = 32) {
    Impl::join_amrex("Amrex::PlanCache");
    state_ = Impl::make_shared_until_finalize<State>(capacity);
  }

  /// Runs on AMReX's current stream.
  [[nodiscard]] const Exec& exec() { return state_->instances.current(); }

  /// Collective. For the calls of SameSum that this header does not wrap.
  [[nodiscard]] Layout<dimensions> layout(const amrex::FabArrayBase& data, const amrex::Geometry& geometry) {
    return layout(data, geometry.Domain(), geometry.periodicity());
  }

  /// Collective. The memory of `data`, with no copy.
  template <class Fab>
  [[nodiscard]] FieldOf<typename Fab::value_type> field(const amrex::FabArray<Fab>& data,
                                                        const amrex::Geometry& geometry) {
    return field(data, layout(data, geometry));
  }

  template <class Fab>
  [[nodiscard]] FieldOf<typename Fab::value_type> field(const amrex::FabArray<Fab>& data,
                                                        const Layout<dimensions>& boxes) {
    using T = typename Fab::value_type;
    if (data.nComp() < 1) Impl::fail("Amrex", "the MultiFab has no components; define it first");
    if (data.local_size() != std::ssize(boxes.local_boxes()))
      Impl::fail("Amrex",
                 "the MultiFab has other boxes on this rank than its layout; take the layout from the same grids");
    FieldKey key{
        boxes.impl().get(), Impl::value_type_of<T>().scalar, data.nComp(), data.nGrowVect(), data.ixType(), {}};
    key.memory.reserve(data.local_size());
    for (int n = 0; n < data.local_size(); ++n) key.memory.push_back(const_cast<T*>(data.atLocalIdx(n).dataPtr()));
    if (key.memory.empty()) key.name = &data;
    // The ranks may differ in what they find here, since addresses do, so a miss must not be collective.
    return FieldOf<T>(state_->fields.get(key, [&] { return wrap(key, boxes, Impl::value_type_of<T>()); }));
  }

  /// Collective. A layout of `data` in the least domain that has this period, and holds `other` too.
  [[nodiscard]] Layout<dimensions> layout(const amrex::FabArrayBase& data, const amrex::FabArrayBase& other,
                                          const amrex::Periodicity& period) {
    amrex::Box domain = grids_of(data).bounds;
    domain.minBox(grids_of(other).bounds);
    for (int d = 0; d < dimensions; ++d)
      if (period.isPeriodic(d)) domain.setBig(d, domain.smallEnd(d) + lengths_of(period)[d] - 1);
    return layout(data, domain, period);
  }

  /// Collective.
  [[nodiscard]] BoundaryPlan<dimensions, Exec>& boundary_plan(const Layout<dimensions>& boxes,
                                                              const amrex::IntVect& src, const amrex::IntVect& dst,
                                                              Centering centering) {
    return state_->boundary_plans.get({boxes.impl(), boxes.impl(), src, dst}, [&] {
      return BoundaryPlan(exec(), boxes, {.src = widths_of(src), .dst = widths_of(dst), .centering = centering});
    });
  }

  /// Collective.
  [[nodiscard]] TransferPlan<dimensions, Exec>& transfer_plan(const Layout<dimensions>& to,
                                                              const Layout<dimensions>& from, const amrex::IntVect& src,
                                                              const amrex::IntVect& dst) {
    return state_->transfer_plans.get({to.impl(), from.impl(), src, dst}, [&] {
      return TransferPlan(exec(), to, from, {.src = widths_of(src), .dst = widths_of(dst)});
    });
  }

  /// Collective. It serves sinks, and so needs no geometry.
  [[nodiscard]] DepositPlan<dimensions, Reach, Exec>& sink_plan(const Layout<dimensions>& boxes, int reach,
                                                                const DepositOptions<dimensions>& options) {
    Geometry<dimensions> cells;
    cells.spacing.fill(1);
    Impl::Digest chosen;
    chosen.add(Impl::settings_of(cells, options, Reach(reach)).digest(), options.transport,
               options.sink_bytes_per_point);
    return state_->sink_plans.get({boxes.impl(), chosen.value()},
                                  [&] { return DepositPlan(exec(), boxes, cells, Reach(reach), options); });
  }

  static Centering centering_of(const amrex::IndexType& type) {
    const auto is_nodal = [&](int d) { return d < dimensions && type.nodeCentered(d); };
    return Centering::nodal_in(is_nodal(0), is_nodal(1), is_nodal(2));
  }

 private:
  using LayoutHandle = std::shared_ptr<const Impl::LayoutData>;

  /// Compared by content, so that all ranks find the same.
  struct GridsKey {
    amrex::BoxArray boxes;
    amrex::DistributionMapping owners;
    bool operator==(const GridsKey& other) const { return boxes.CellEqual(other.boxes) && owners == other.owners; }
  };
  struct Grids {
    std::uint64_t number;
    amrex::Box bounds;
  };
  struct FieldKey {
    const Impl::LayoutData* layout;  // the field keeps it alive
    Impl::Scalar scalar;
    int components;
    amrex::IntVect ghosts;
    amrex::IndexType type;
    std::vector<void*> memory;
    const void* name = nullptr;  // tells MultiFabs apart on a rank with no boxes
    bool operator==(const FieldKey&) const = default;
  };
  using LayoutKey = std::tuple<std::uint64_t, amrex::Box, amrex::IntVect, ::MPI_Comm>;
  using PlanKey = std::tuple<LayoutHandle, LayoutHandle, amrex::IntVect, amrex::IntVect>;

  struct State {
    explicit State(std::size_t capacity)
        : grids(capacity),
          layouts(capacity),
          fields(4 * capacity),
          boundary_plans(capacity),
          transfer_plans(capacity),
          sink_plans(capacity) {}

    Impl::AmrexInstances instances;
    std::uint64_t grids_seen = 0;
    Impl::Recent<GridsKey, Grids> grids;
    Impl::Recent<LayoutKey, Layout<dimensions>> layouts;
    Impl::Recent<FieldKey, Impl::FieldPart> fields;
    Impl::Recent<PlanKey, BoundaryPlan<dimensions, Exec>> boundary_plans;
    Impl::Recent<PlanKey, TransferPlan<dimensions, Exec>> transfer_plans;
    Impl::Recent<std::pair<LayoutHandle, std::uint64_t>, DepositPlan<dimensions, Reach, Exec>> sink_plans;
  };

  static Box<dimensions> box_of(const amrex::Box& box) {
    const amrex::Box cells = amrex::enclosedCells(box);
    return {cells.smallEnd().toArray(), cells.bigEnd().toArray()};
  }

  /// Zero where there is no period.
  static amrex::IntVect lengths_of(const amrex::Periodicity& period) {
    amrex::IntVect lengths(0);
    for (int d = 0; d < dimensions; ++d)
      if (period.isPeriodic(d)) lengths[d] = period.Domain().bigEnd(d) + 1;
    return lengths;
  }

  Grids grids_of(const amrex::FabArrayBase& data) {
    if (data.boxArray().empty()) Impl::fail("Amrex", "the MultiFab has no boxes; define it first");
    return state_->grids.get({data.boxArray(), data.DistributionMap()}, [&] {
      return Grids{state_->grids_seen++, amrex::enclosedCells(data.boxArray().minimalBox())};
    });
  }

  Layout<dimensions> layout(const amrex::FabArrayBase& data, const amrex::Box& domain,
                            const amrex::Periodicity& period) {
    return state_->layouts.get({grids_of(data).number, domain, lengths_of(period), Impl::amrex_ranks()}, [&] {
      std::vector<Box<dimensions>> boxes;
      std::vector<int> owners;
      for (int n = 0; n < data.size(); ++n) {
        boxes.push_back(box_of(data.boxArray()[n]));
        owners.push_back(amrex::ParallelContext::global_to_local_rank(data.DistributionMap()[n]));
      }
      std::array<bool, dimensions> periodic{};
      for (int d = 0; d < dimensions; ++d) periodic[d] = period.isPeriodic(d);
      return Layout<dimensions>(Impl::amrex_ranks(), box_of(domain), periodic, boxes, owners);
    });
  }

  static Impl::FieldPart wrap(const FieldKey& key, const Layout<dimensions>& boxes, const Impl::ValueType& type) {
    const unsigned nodal = centering_of(key.type).bits(dimensions);
    const Impl::Margin ghosts = Impl::margin_of(widths_of(key.ghosts));
    std::vector<Impl::BoxMemory> memory;
    for (std::size_t n = 0; n < key.memory.size(); ++n) {
      const Impl::Region all = boxes.impl()->boxes[boxes.local_boxes()[n]].with_nodes(nodal).grown(ghosts);
      memory.push_back(Impl::BoxMemory::dense(key.memory[n], all, key.components, ghosts));
    }
    return {std::make_shared<Impl::FieldData>(boxes.impl(), type, std::vector<unsigned>(key.components, nodal), ghosts,
                                              memory, Impl::upload_table<Exec::memory_space>),
            0, key.components};
  }

  std::shared_ptr<State> state_;
};

}  // namespace SameSum::Amrex
