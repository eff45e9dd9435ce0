#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "SameSum/exchange/Schedule.hpp"
#include "SameSum/geometry/LayoutData.hpp"
#include "SameSum/support/Buffer.hpp"

namespace SameSum::Impl {

inline constexpr std::int64_t max_components = 1 << 20;

/// One box of the host's memory. Strides count values.
struct BoxMemory {
  void* first;    // the lowest ghost point of component 0
  Index3 extent;  // of the allocation
  Index3 stride;
  std::int64_t components;
  std::int64_t component_stride;
  Margin ghosts;

  /// With x fastest, the component slowest, and no padding.
  static BoxMemory dense(void* first, const Region& points, std::int64_t components, const Margin& ghosts) {
    const Index3 extent{points.extent(0), points.extent(1), points.extent(2)};
    return {first, extent, {1, extent[0], extent[0] * extent[1]}, components, points.points(), ghosts};
  }
};

/// A View without its type.
struct ViewShape {
  void* data;
  std::vector<std::int64_t> extents;
  std::vector<std::int64_t> strides;
};

struct ValueType {
  Scalar scalar;
  int scalars;  // two for a complex number
  int bytes;
};

/// The boxes in Views whose axes are named by the letters of `axes`: one View each, or one in all if it has a 'b'.
std::vector<BoxMemory> boxes_in_views(const LayoutData& layout, const std::vector<ViewShape>& views, int rank,
                                      bool has_all_boxes, std::string_view axes, const Margin& ghosts, int value_bytes);

/// Throws if a box is in memory that the device cannot read. Only CUDA is asked.
void require_device_memory(const std::vector<BoxMemory>& boxes);

/// A checked field, without its types. The ranks agree on all that shapes a message.
struct FieldData {
  using Describe = std::function<std::vector<BoxMemory>()>;
  /// Puts a table where kernels can read it.
  using Upload = std::shared_ptr<const void> (*)(std::span<const std::byte>);

  struct OwnedTable {
    std::shared_ptr<const void> data;
    std::vector<std::int64_t> first_of_block;
  };

  /// Collective. `centerings` has one entry for all components, or one for each.
  FieldData(std::shared_ptr<const LayoutData> boxes, const ValueType& value_type,
            const std::vector<Centering>& centerings, const Describe& describe_boxes, Upload upload_table);

  /// Not collective, and unchecked: for memory with x fastest, on whose shape the ranks are known to agree.
  FieldData(std::shared_ptr<const LayoutData> boxes, const ValueType& value_type, std::vector<unsigned> centerings,
            const Margin& ghosts, const std::vector<BoxMemory>& memory, Upload upload_table);

  /// The patches, with their axes in another field's order.
  [[nodiscard]] const Patch* patches_along(const AxisOrder& axes) const;

  /// Throws, on every rank alike, if a box has fewer ghosts than `needed`.
  void require_ghosts(const char* call, const Margin& needed) const;

  std::shared_ptr<const LayoutData> layout;
  ValueType type;
  std::vector<unsigned> nodal;  // of each component
  AxisOrder order{0, 1, 2};
  bool is_interleaved = false;  // the components of a point are adjacent
  bool is_compact = true;       // on this rank, no component of a box spans 2^31 scalars
  Margin least_ghosts;
  Margin box_with_least_ghosts;
  std::shared_ptr<const Patch> patches;
  std::shared_ptr<void> views;  // keeps managed Views alive
  Upload upload;
  mutable std::mutex tables_mutex;
  mutable std::array<OwnedTable, 16> owned;  // see owned_table

 private:
  void load_patches(const std::vector<BoxMemory>& memory);
  [[nodiscard]] std::shared_ptr<const Patch> uploaded_patches(const AxisOrder& axes) const;

  std::vector<BoxMemory> memory_;
  mutable std::map<AxisOrder, std::shared_ptr<const Patch>> reordered_;
};

template <class Space>
std::shared_ptr<const void> upload_table(std::span<const std::byte> bytes) {
  const auto table = make_shared_until_finalize<Buffer<char, Space>>("SameSum::Field::table");
  table->reserve(std::max<std::size_t>(1, bytes.size()));
  const typename Space::execution_space exec;
  copy_bytes<Space, Kokkos::HostSpace>(exec, table->data(), bytes.data(), bytes.size());
  exec.fence("SameSum::Field (any instance may use the new table)");
  return {table, table->data()};
}

/// Some components of a field.
struct FieldPart {
  std::shared_ptr<const FieldData> data;
  int first = 0;
  int count = 0;

  /// A field on a level with no boxes cannot know its components or ghosts, and fits any.
  [[nodiscard]] bool is_on_no_boxes() const { return data && data->layout->boxes.empty(); }
  [[nodiscard]] unsigned nodal(int component) const { return data->nodal[first + component]; }
};

/// Throws if the field was moved from.
const FieldData& usable_field(const char* call, const FieldPart& field);

/// Throws unless two fields have the same centrings in their components.
void require_same_components(const char* call, const FieldPart& a, const FieldPart& b);

/// The same, and unless they have the same layout.
void require_same_points(const char* call, const FieldPart& a, const FieldPart& b);

}  // namespace SameSum::Impl
