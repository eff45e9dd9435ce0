#include "SameSum/mesh/FluxStore.hpp"

#include "SameSum/exchange/FluxRule.hpp"

namespace SameSum::Impl {

template <class Exec>
FluxStore<Exec>::FluxStore(const char* call, const Exec& exec, const Refinement& levels, const ValueType& type,
                           int components, bool drop_in_holes)
    : exec_(exec) {
  if (components < 1 || components > max_components) fail(call, "there are ", components, " components; use 1 to 2^20");
  levels.require_aligned(call);
  FluxFaces faces(levels);
  std::vector<BoxMemory> slabs;
  std::int64_t points = 0;
  for (const int box : levels.fine->local_boxes) {
    for (int holder = box * FluxFaces::sides; holder < (box + 1) * FluxFaces::sides; ++holder) {
      const auto& exposed = faces.exposed(holder);
      for (const Region& cells : exposed)
        if (!drop_in_holes) levels.require_covered(call, box, levels.refined(cells));
      slabs.push_back(BoxMemory::dense(nullptr, faces.slab(holder), components, {}));
      if (exposed.empty()) slabs.back().component_stride = 0;
      points += slabs.back().component_stride;
    }
  }
  values_.reserve(points * components * type.bytes);
  char* next = values_.data();
  for (BoxMemory& slab : slabs) {
    slab.first = next;
    next += slab.component_stride * components * type.bytes;
  }
  clear();
  part_ = {std::make_shared<FieldData>(levels.fine, type, std::vector<unsigned>(components), Margin{}, slabs,
                                       upload_table<typename Exec::memory_space>),
           0, components};
}

template <class Exec>
void FluxStore<Exec>::use_on(const Exec& exec) {
  if (exec_ != exec) exec_.fence("SameSum::FluxRegister (another instance last used it)");
  exec_ = exec;
}

SAMESUM_INSTANTIATE(FluxStore)

}  // namespace SameSum::Impl
