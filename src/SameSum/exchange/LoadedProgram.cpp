#include "SameSum/exchange/LoadedProgram.hpp"

#include "SameSum/exchange/DeriveKernels.hpp"
#include "SameSum/exchange/HostKernels.hpp"
#include "SameSum/exchange/Kernels.hpp"

namespace SameSum::Impl {

template <class Exec>
LoadedProgram<Exec>::LoadedProgram(const Exec& exec, Program program)
    : bytes_(program.bytes()),
      passes_(std::move(program.passes)),
      sections_(std::move(program.sections)),
      footprint_(program.footprint) {
  moves_.adopt(exec, std::move(program.moves));
  chunks_.adopt(exec, std::move(program.chunks));
  tiles_.adopt(exec, std::move(program.tiles));
  terms_.adopt(exec, std::move(program.terms));
  parcels_.adopt(exec, std::move(program.parcels));
  derivations_.adopt(exec, std::move(program.derivations));
  exec.fence("SameSum::exchange (any instance may use the new tables)");
}

template <class Exec>
template <class T>
void LoadedProgram<Exec>::launch(const Exec& exec, const Pass& pass, const Operand& operand,
                                 char* buffer,  // NOLINT(readability-non-const-parameter): the kernels write it
                                 const std::int64_t* section_offsets) const {
  const char* label = pass.stage == Pass::Packing ? "SameSum::exchange::pack" : "SameSum::exchange::add";
  const Bound<T> bound{operand, moves_.data(), terms_.data(), parcels_.data(), section_offsets, buffer};
  const std::int64_t count = pass.last - pass.first;
  if (pass.kind == Pass::Derivations) {
    const Derivations<T> derive{
        bound,         footprint_, derivations_.data(), chunks_.data() + pass.first, static_cast<std::uint32_t>(count),
        pass.is_atomic};
    if constexpr (runs_on_host<Exec>) {
      return for_each_team<1>("SameSum::exchange::derive", exec, count * operand.components, DeriveOnHost<T>{derive});
    } else {
      return for_each_index("SameSum::exchange::derive", exec, count * operand.components * DeriveOnDevice<T>::threads,
                            DeriveOnDevice<T>{derive});
    }
  }
  if (pass.kind == Pass::Tiles) {
    const Tile* tiles = tiles_.data() + pass.first;
    if constexpr (runs_on_host<Exec>) {
      for_each_worker(label, exec, [=](int worker, int workers) {
        run_tiles_on_host(bound, tiles, tiles + count, pass.is_atomic, worker, workers);
      });
    } else {
      for_each_team<RunTiles<T>::threads>(label, exec, count * operand.components,
                                          RunTiles<T>{bound, tiles, static_cast<int>(count)});
    }
    return;
  }
  const auto run_chunks = [&]<bool IsAtomic, class Offset>(std::bool_constant<IsAtomic> /*unused*/, Offset /*unused*/) {
    const Bound<T, Offset> sized{operand, bound.moves, bound.terms, bound.parcels, section_offsets, buffer};
    if (pass.kind == Pass::Specks)
      return for_each_index(label, exec, count * operand.components,
                            RunSpecks<T, Offset, IsAtomic>{sized, bound.moves + pass.first, count});
    for_each_index(
        label, exec, count * operand.components * chunk_threads,
        RunChunks<T, Offset, IsAtomic>{sized, chunks_.data() + pass.first, static_cast<std::uint32_t>(count)});
  };
  if constexpr (!runs_on_host<Exec>) {
    if (pass.is_atomic)
      return operand.is_compact ? run_chunks(std::true_type{}, std::int32_t{})
                                : run_chunks(std::true_type{}, std::int64_t{});
    if (operand.is_compact) return run_chunks(std::false_type{}, std::int32_t{});
  }
  run_chunks(std::false_type{}, std::int64_t{});
}

template <class Exec>
void LoadedProgram<Exec>::run(const Exec& exec, Pass::Stage stage, const Operand& operand, char* buffer,
                              const std::int64_t* section_offsets) const {
  for (const Pass& pass : passes_) {
    if (pass.stage != stage) continue;
    switch (operand.scalar) {
      case Scalar::Float: launch<float>(exec, pass, operand, buffer, section_offsets); break;
      case Scalar::Double: launch<double>(exec, pass, operand, buffer, section_offsets); break;
      case Scalar::Word32: launch<std::uint32_t>(exec, pass, operand, buffer, section_offsets); break;
      case Scalar::Word64: launch<std::uint64_t>(exec, pass, operand, buffer, section_offsets); break;
    }
  }
}

SAMESUM_INSTANTIATE(LoadedProgram)

}  // namespace SameSum::Impl
