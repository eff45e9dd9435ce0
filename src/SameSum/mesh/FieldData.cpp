#include "SameSum/mesh/FieldData.hpp"

#include <cstdlib>
#include <limits>
#include <map>

#include "SameSum/support/Digest.hpp"
#include "SameSum/support/Error.hpp"

namespace SameSum::Impl {
namespace {

constexpr const char* field_call = "Field";
constexpr std::int64_t unknown = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t max_ghosts = 1 << 20;

std::string checked_axes(std::string_view given, int dimensions, int rank, bool has_all_boxes) {
  std::string usual = std::string(has_all_boxes ? "b" : "") + std::string("ijk", dimensions);
  if (rank > static_cast<int>(usual.size())) usual += 'c';
  if (given.empty()) return usual;
  if (!std::is_permutation(given.begin(), given.end(), usual.begin(), usual.end()))
    fail(field_call, "the axes \"", given, "\" do not fit a View of rank ", rank, "; use the letters \"", usual,
         "\" in any order");
  return std::string(given);
}

void check_box(const LayoutData& layout, int box, const BoxMemory& memory, unsigned any_nodal) {
  const Region needed = layout.boxes[box].with_nodes(any_nodal).grown(memory.ghosts);
  for (int d = 0; d < layout.dimensions; ++d) {
    const auto [least, most] = std::minmax(memory.ghosts.low[d], memory.ghosts.high[d]);
    if (least < 0 || most > max_ghosts)
      fail(field_call, "box ", box, " has a ghost width of ", least < 0 ? least : most, "; use 0 to 2^20");
    if (memory.extent[d] < needed.extent(d))
      fail(field_call, "box ", box, " needs ", needed.extent(d), " points in direction ", d,
           " with its ghosts, but its View has ", memory.extent[d], "; check the ghost widths, centring and axes");
    if (memory.stride[d] == 0 && needed.extent(d) > 1)
      fail(field_call, "box ", box, " has a stride of 0 in direction ", d, "; give each point its own memory");
  }
  if (memory.components < 1 || memory.components > max_components)
    fail(field_call, "box ", box, " has ", memory.components, " components; use 1 to 2^20");
  if (memory.components > 1 && memory.component_stride == 0)
    fail(field_call, "box ", box, " has a component stride of 0; give each component its own memory");
  if (memory.first == nullptr) fail(field_call, "box ", box, " has no memory; allocate its View first");
}

void check_boxes(const LayoutData& layout, const std::vector<BoxMemory>& boxes, unsigned any_nodal) {
  if (boxes.size() != layout.local_boxes.size())
    fail(field_call, "this rank owns ", layout.local_boxes.size(), " boxes, but memory was given for ", boxes.size(),
         "; follow the layout's local_boxes()");
  std::map<const void*, int> box_at;
  for (std::size_t b = 0; b < boxes.size(); ++b) {
    const int box = layout.local_boxes[b];
    check_box(layout, box, boxes[b], any_nodal);
    if (const auto [other, is_new] = box_at.emplace(boxes[b].first, box); !is_new)
      fail(field_call, "boxes ", other->second, " and ", box, " share their memory; give each its own");
  }
}

/// The directions by rising stride, as the digits of a number.
std::int64_t order_code(const BoxMemory& box, int dimensions) {
  AxisOrder order{0, 1, 2};
  std::stable_sort(order.begin(), order.begin() + dimensions,
                   [&](int a, int b) { return std::abs(box.stride[a]) < std::abs(box.stride[b]); });
  return order[0] * 9 + order[1] * 3 + order[2];
}

/// What the ranks agree on, each entry by its least value over all boxes.
enum Agreed { Components, MinusComponents, Order, Interleaved, Ghosts, AgreedCount = Ghosts + 6 };

std::array<std::int64_t, AgreedCount> agree(const LayoutData& layout, const std::vector<BoxMemory>& boxes) {
  std::array<std::int64_t, AgreedCount> least{};
  least.fill(unknown);
  const auto offer = [&](int entry, std::int64_t value) { least[entry] = std::min(least[entry], value); };
  for (std::size_t b = 0; b < boxes.size(); ++b) {
    offer(Components, boxes[b].components);
    offer(MinusComponents, -boxes[b].components);
    offer(Interleaved, boxes[b].component_stride == 1 ? 1 : 0);
    for (int d = 0; d < 3; ++d) {
      offer(Ghosts + d, (boxes[b].ghosts.low[d] << 32) + layout.local_boxes[b]);
      offer(Ghosts + 3 + d, (boxes[b].ghosts.high[d] << 32) + layout.local_boxes[b]);
    }
    // The box with the longest shortest side decides, since the strides of a sliver can tie.
    Index3 sides = boxes[b].extent;
    const auto shortest = std::min(*std::min_element(sides.begin(), sides.begin() + layout.dimensions), max_box_extent);
    offer(Order, (max_box_extent - shortest) * 27 + order_code(boxes[b], layout.dimensions));
  }
  layout.comm.reduce(least, MPI_MIN);
  return least;
}

Patch patch_of(const BoxMemory& box, const ValueType& type, const AxisOrder& order) {
  Patch patch{};
  std::int64_t corner = 0;
  for (int d = 0; d < 3; ++d) {
    corner += box.ghosts.low[d] * box.stride[d];
    patch.stride[d] = box.stride[order[d]] * type.scalars;
  }
  patch.origin = static_cast<char*>(box.first) + corner * type.bytes;
  patch.component_stride = box.component_stride * type.scalars;
  return patch;
}

}  // namespace

std::vector<BoxMemory> boxes_in_views(const LayoutData& layout, const std::vector<ViewShape>& views, int rank,
                                      bool has_all_boxes, std::string_view axes, const Margin& ghosts,
                                      int value_bytes) {
  const std::string letters = checked_axes(axes, layout.dimensions, rank, has_all_boxes);
  std::vector<BoxMemory> boxes;
  for (const ViewShape& view : views) {
    BoxMemory box{view.data, {1, 1, 1}, {}, 1, 0, ghosts};
    std::int64_t count = 1;
    std::int64_t box_stride = 0;
    for (int a = 0; a < rank; ++a) {
      const char letter = letters[a];
      (letter == 'b' ? count : letter == 'c' ? box.components : box.extent[letter - 'i']) = view.extents[a];
      (letter == 'b' ? box_stride : letter == 'c' ? box.component_stride : box.stride[letter - 'i']) = view.strides[a];
    }
    // One View for all may have room for more boxes than the rank owns.
    if (has_all_boxes) count = std::min(count, static_cast<std::int64_t>(layout.local_boxes.size()));
    for (std::int64_t b = 0; b < count; ++b) {
      box.first = static_cast<char*>(view.data) + b * box_stride * value_bytes;
      boxes.push_back(box);
    }
  }
  return boxes;
}

void require_device_memory([[maybe_unused]] const std::vector<BoxMemory>& boxes) {
#ifdef KOKKOS_ENABLE_CUDA
  for (std::size_t b = 0; b < boxes.size(); ++b) {
    cudaPointerAttributes found{};
    if (boxes[b].first == nullptr || cudaPointerGetAttributes(&found, boxes[b].first) != cudaSuccess ||
        found.type != cudaMemoryTypeUnregistered)
      continue;
    int reads_any_memory = 0;
    cudaDeviceGetAttribute(&reads_any_memory, cudaDevAttrPageableMemoryAccess, Kokkos::device_id());
    if (reads_any_memory == 0)
      fail(field_call, "local box ", b,
           " is in the host's memory; give device memory, or name the Field's memory space");
  }
#endif
}

FieldData::FieldData(std::shared_ptr<const LayoutData> boxes, const ValueType& value_type,
                     const std::vector<Centering>& centerings, const Describe& describe_boxes, Upload upload_table)
    : layout(std::move(boxes)), type(value_type), upload(upload_table) {
  const Communicator& comm = layout->comm;
  unsigned any_nodal = 0;
  for (const Centering centering : centerings) any_nodal |= nodal.emplace_back(centering.bits(layout->dimensions));
  comm.require_same(field_call, "the value type or the centring",
                    Digest().add(type.scalar, type.scalars).add_all(nodal).value());

  std::vector<BoxMemory> memory;
  comm.collectively(field_call, [&] {
    memory = describe_boxes();
    check_boxes(*layout, memory, any_nodal);
  });

  const auto agreed = agree(*layout, memory);
  const bool has_boxes = !layout->boxes.empty();
  const auto components = has_boxes ? agreed[Components] : static_cast<std::int64_t>(nodal.size());
  if (has_boxes && components != -agreed[MinusComponents])
    fail(field_call, "boxes have from ", components, " to ", -agreed[MinusComponents],
         " components; give all the same number");
  if (nodal.size() == 1) nodal.assign(components, any_nodal);
  if (nodal.empty() || static_cast<std::int64_t>(nodal.size()) != components)
    fail(field_call, components, " components have ", nodal.size(), " centrings; give one for all, or one for each");
  if (const auto code = static_cast<int>(agreed[Order] % 27); has_boxes) order = {code / 9, code / 3 % 3, code % 3};
  is_interleaved = agreed[Interleaved] == 1;
  for (int d = 0; d < 3; ++d) {
    least_ghosts.low[d] = agreed[Ghosts + d] >> 32;
    least_ghosts.high[d] = agreed[Ghosts + 3 + d] >> 32;
    box_with_least_ghosts.low[d] = agreed[Ghosts + d] & 0xffffffff;
    box_with_least_ghosts.high[d] = agreed[Ghosts + 3 + d] & 0xffffffff;
  }

  // The extent of a box that is given by its strides is known only now.
  for (std::size_t b = 0; b < memory.size(); ++b) {
    const Region points = layout->boxes[layout->local_boxes[b]].with_nodes(any_nodal).grown(memory[b].ghosts);
    memory[b].extent = {points.extent(0), points.extent(1), points.extent(2)};
  }
  comm.collectively(field_call, [&] { load_patches(memory); });
}

FieldData::FieldData(std::shared_ptr<const LayoutData> boxes, const ValueType& value_type,
                     std::vector<unsigned> centerings, const Margin& ghosts, const std::vector<BoxMemory>& memory,
                     Upload upload_table)
    : layout(std::move(boxes)),
      type(value_type),
      nodal(std::move(centerings)),
      least_ghosts(ghosts),
      upload(upload_table) {
  load_patches(memory);
}

void FieldData::load_patches(const std::vector<BoxMemory>& memory) {
  memory_ = memory;
  for (const BoxMemory& box : memory) {
    double span = 0;
    for (int d = 0; d < 3; ++d)
      span += std::abs(static_cast<double>(box.stride[d])) * static_cast<double>(box.extent[d]);
    is_compact = is_compact && span * type.scalars < 0x1p31;
  }
  patches = uploaded_patches(order);
}

std::shared_ptr<const Patch> FieldData::uploaded_patches(const AxisOrder& axes) const {
  std::vector<Patch> list;
  list.reserve(memory_.size());
  for (const BoxMemory& box : memory_) list.push_back(patch_of(box, type, axes));
  return std::static_pointer_cast<const Patch>(upload(std::as_bytes(std::span(list))));
}

const Patch* FieldData::patches_along(const AxisOrder& axes) const {
  if (axes == order) return patches.get();
  const std::scoped_lock lock(tables_mutex);
  auto& table = reordered_[axes];
  if (!table) table = uploaded_patches(axes);
  return table.get();
}

void FieldData::require_ghosts(const char* call, const Margin& needed) const {
  for (int d = 0; d < layout->dimensions; ++d) {
    for (const auto side : {&Margin::low, &Margin::high}) {
      const auto width = (least_ghosts.*side)[d];
      if (width >= (needed.*side)[d]) continue;
      fail(call, "box ", (box_with_least_ghosts.*side)[d], " has ", width,
           width == 1 ? " ghost layer" : " ghost layers", " on its ", side == &Margin::low ? "low" : "high",
           " side in direction ", d, ", but the plan needs ", (needed.*side)[d],
           "; give the field more ghosts, or the plan smaller widths");
    }
  }
}

const FieldData& usable_field(const char* call, const FieldPart& field) {
  if (!field.data) fail(call, "the field was moved from; assign it a new one");
  return *field.data;
}

void require_same_points(const char* call, const FieldPart& a, const FieldPart& b) {
  usable_field(call, a).layout->require_same(call, *usable_field(call, b).layout);
  require_same_components(call, a, b);
}

void require_same_components(const char* call, const FieldPart& a, const FieldPart& b) {
  if (a.is_on_no_boxes() || b.is_on_no_boxes()) return;
  if (a.count != b.count)
    fail(call, "the fields have ", a.count, " and ", b.count, " components; narrow one with components(first, count)");
  for (int c = 0; c < a.count; ++c)
    if (a.nodal(c) != b.nodal(c))
      fail(call, "the fields have different centrings in component ", c, "; give both the same");
}

}  // namespace SameSum::Impl
