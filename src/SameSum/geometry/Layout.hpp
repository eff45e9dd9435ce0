#pragma once

#include <memory>
#include <vector>

#include "SameSum/geometry/LayoutData.hpp"

namespace SameSum {

/// The boxes of one mesh level and the rank that owns each. Copies share their data.
template <int Dim>
class Layout {
 public:
  /// Collective: every rank gives all the boxes. They lie in `domain`, do not overlap, and may leave holes.
  Layout(MPI_Comm comm, const Box<Dim>& domain, const std::array<bool, Dim>& periodic,
         const std::vector<Box<Dim>>& boxes, const std::vector<int>& owners)
      : data_(std::make_shared<const Impl::LayoutData>(comm, Dim, Impl::region_of(domain), Impl::padded(periodic),
                                                       regions_of(boxes), owners)) {}

  /// Collective, for a host that holds no list of all boxes: each rank gives its own. They are numbered by rank, and
  /// then in the order given.
  static Layout from_local_boxes(MPI_Comm comm, const Box<Dim>& domain, const std::array<bool, Dim>& periodic,
                                 const std::vector<Box<Dim>>& own_boxes) {
    const auto all = Impl::gather_boxes(comm, regions_of(own_boxes));
    std::vector<Box<Dim>> boxes(all.boxes.size());
    std::transform(all.boxes.begin(), all.boxes.end(), boxes.begin(), box_of);
    return {comm, domain, periodic, boxes, all.owners};
  }

  // A move copies, so that no Layout is ever empty.
  Layout(const Layout&) = default;
  Layout& operator=(const Layout&) = default;

  [[nodiscard]] Box<Dim> domain() const { return box_of(data_->domain); }
  [[nodiscard]] bool is_periodic(int direction) const { return data_->period.at(direction) != 0; }
  [[nodiscard]] int box_count() const { return static_cast<int>(data_->boxes.size()); }
  [[nodiscard]] Box<Dim> box(int number) const { return box_of(data_->boxes.at(number)); }
  [[nodiscard]] int owner(int number) const { return data_->owners.at(number); }

  /// The numbers of this rank's boxes, ascending. Views and particles are given in this order.
  [[nodiscard]] const std::vector<int>& local_boxes() const { return data_->local_boxes; }

  [[nodiscard]] const std::shared_ptr<const Impl::LayoutData>& impl() const { return data_; }

 private:
  static std::vector<Impl::Region> regions_of(const std::vector<Box<Dim>>& boxes) {
    std::vector<Impl::Region> regions;
    regions.reserve(boxes.size());
    for (const auto& box : boxes) regions.push_back(Impl::region_of(box));
    return regions;
  }

  static Box<Dim> box_of(const Impl::Region& region) {
    Box<Dim> box;
    for (int d = 0; d < Dim; ++d) {
      box.lo[d] = static_cast<int>(region.lo[d]);
      box.hi[d] = static_cast<int>(region.hi[d]);
    }
    return box;
  }

  std::shared_ptr<const Impl::LayoutData> data_;
};

}  // namespace SameSum
