#include "SameSum/check/Inspector.hpp"

#include <numeric>

#include "SameSum/mesh/OwnedChunks.hpp"

namespace SameSum::Impl {
namespace {

/// The words of a chunk, and their keys.
template <class Word>
struct KeyedChunk {
  BlockChunk<Word> words;
  BlockOffsets<std::uint64_t> keys;

  template <bool WithRange>
  KOKKOS_FORCEINLINE_FUNCTION void summarize(WordType::Kind kind, Summary& summary) const {
    const WordType type{sizeof(Word), kind};
    const auto take = [&](std::uint64_t key, std::uint64_t word) {
      summary.hash += Hash::of(key, type.canonical(word));
      if constexpr (WithRange) summary.widen_to(type.value_of(word));
    };
    KOKKOS_IF_ON_HOST((for (int n = 0; n < words.count;) {
      const auto run = words.run_at(n);
      std::uint64_t key = keys(n);
      for (int i = 0; i < run.count; ++i, key += keys.step()) take(key, run(i));
      n += run.count;
    }))
    KOKKOS_IF_ON_DEVICE((constexpr int batch = 4;
                         for (int first = Lanes::rank(); first < words.count; first += batch * Lanes::count()) {
                           Word word[batch] = {};
                           for (int n = 0; n < batch; ++n)
                             if (first + n * Lanes::count() < words.count) word[n] = words(first + n * Lanes::count());
                           for (int n = 0; n < batch; ++n)
                             if (first + n * Lanes::count() < words.count)
                               take(keys(first + n * Lanes::count()), word[n]);
                         }))
  }
};

/// The same words as numbers, for a sum.
template <class Words>
struct NumberChunk {
  Words words;
  WordType type;
  int count = words.count;

  KOKKOS_FORCEINLINE_FUNCTION double operator()(int n) const { return type.value_of(words(n)); }
  [[nodiscard]] auto run_at(int n) const { return NumberChunk<decltype(words.run_at(n))>{words.run_at(n), type}; }
  static KOKKOS_FORCEINLINE_FUNCTION void fetch(int /*thread*/, int /*threads*/) {}
};

/// Makes a source for summaries and sums from a class that has `chunks()`, `block_of(chunk)` and `keyed(chunk)`.
template <class Chunks>
struct WordSource : Chunks {
  using Item = double;
  WordType type;

  template <bool WithRange>
  KOKKOS_FORCEINLINE_FUNCTION void summarize(std::int64_t number, Summary& summary) const {
    this->keyed(number).template summarize<WithRange>(type.kind, summary);
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION auto chunk(std::int64_t number) const {
    return NumberChunk<decltype(this->keyed(number).words)>{this->keyed(number).words, type};
  }
};

template <class Word>
struct ArrayChunks {
  ViewSource<Word> words;
  Axes numbers;  // with the same extents
  std::int64_t first_number;

  [[nodiscard]] KOKKOS_FUNCTION std::int64_t chunks() const { return words.chunks(); }
  static KOKKOS_FUNCTION int block_of(std::int64_t /*chunk*/) { return 0; }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION KeyedChunk<Word> keyed(std::int64_t chunk) const {
    const BlockWalk walk = words.walk_of(chunk);
    const std::uint64_t strides[] = {numbers.stride[0] * key_step, numbers.stride[1] * key_step,
                                     numbers.stride[2] * key_step};
    return {{words.data + words.corner_of(chunk, words.axes), words.axes.stride, words.axes.extent, walk},
            {(first_number + words.corner_of(chunk, numbers) + 1) * key_step, strides, numbers.extent, walk}};
  }
};

/// Some components of a field that have one centring. Each part of a complex number is a component here.
template <class Word>
struct FieldChunks {
  const OwnedChunk* table;
  std::int64_t count;
  const Patch* patches;
  int first_component;  // in the field's memory
  int components;
  int parts;
  std::uint64_t first_key;
  std::uint64_t key_strides[4];  // by axis, and then of a component

  [[nodiscard]] KOKKOS_FUNCTION std::int64_t chunks() const { return count * components; }
  [[nodiscard]] KOKKOS_FUNCTION int block_of(std::int64_t chunk) const { return table[entry_of(chunk)].block; }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION KeyedChunk<Word> keyed(std::int64_t chunk) const {
    const OwnedChunk& owned = table[entry_of(chunk)];
    const auto component = static_cast<int>(chunk - entry_of(chunk) * components);
    const Patch& patch = patches[owned.box];
    const Word* corner = static_cast<const Word*>(patch.origin) +
                         (first_component + component / parts) * patch.component_stride + component % parts;
    return {{corner, patch.stride, owned.extent, owned.walk},
            {first_key + owned.corner_number * key_step + component * key_strides[3], key_strides, owned.extent,
             owned.walk}};
  }

  /// The table is sorted by block.
  KOKKOS_FUNCTION void narrow_to(int block) {
    const auto first_of = [&](int wanted) {
      std::int64_t low = 0;
      for (std::int64_t high = count; low < high;) {
        const std::int64_t middle = (low + high) / 2;
        table[middle].block < wanted ? low = middle + 1 : high = middle;
      }
      return low;
    };
    const std::int64_t first = first_of(block);
    count = first_of(block + 1) - first;
    table += first;
  }

 private:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t entry_of(std::int64_t chunk) const {
    return components == 1 ? chunk : chunk / components;
  }
};

/// On a device, the sums of all blocks share a launch, with `teams_each` for a block.
template <class Source>
struct BlockSums {
  using Kernel = SumKernel<Source>;
  using Scratch = typename Kernel::Scratch;

  template <class Team>
  struct TeamOfBlock {
    const Team& team;
    int teams;

    [[nodiscard]] KOKKOS_FUNCTION int league_rank() const { return team.league_rank() % teams; }
    [[nodiscard]] KOKKOS_FUNCTION int league_size() const { return teams; }
    [[nodiscard]] KOKKOS_FUNCTION int team_rank() const { return team.team_rank(); }
    KOKKOS_FUNCTION void team_barrier() const { team.team_barrier(); }
  };

  Source source;
  int teams_each;
  typename Kernel::Totals* totals;
  WideSum* sums;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, Scratch& scratch) const {
    const int block = team.league_rank() / teams_each;
    Source part = source;
    part.narrow_to(block);
    if (part.chunks() > 0)
      Kernel{part, part.chunks(), totals + block, sums + block, nullptr}(TeamOfBlock<Team>{team, teams_each}, scratch);
  }
};

template <class Exec, class Source>
void add_to_block_sums(const Exec& exec, const Source& source, std::span<const std::int64_t> first_of_block,
                       Findings& findings) {
  std::vector<int> blocks;
  std::int64_t most_chunks = 0;
  for (int block = 0; block + 1 < std::ssize(first_of_block); ++block) {
    const std::int64_t count = first_of_block[block + 1] - first_of_block[block];
    if (count > 0) blocks.push_back(block);
    most_chunks = std::max(most_chunks, count * source.components);
  }
  if (blocks.empty()) return;
  if constexpr (runs_on_host<Exec>) {
    const auto part_at = [&](std::size_t n) {
      Source part = source;
      part.narrow_to(blocks[n]);
      return part;
    };
    add_to_sums(
        exec, blocks.size(), part_at, [&](std::size_t n) { return blocks[n]; }, findings);
  } else {
    using Kernel = SumKernel<Source>;
    const std::int64_t count = blocks.back() + 1;
    const auto teams_each = static_cast<int>(Kernel::teams_for(exec, most_chunks, std::ssize(blocks)));
    InstanceScratch<Exec> scratch(exec);
    auto* totals = static_cast<typename Kernel::Totals*>(scratch.zeros(count * sizeof(typename Kernel::Totals)));
    auto* sums = static_cast<WideSum*>(scratch.on_host(count * sizeof(WideSum)));
    for_each_team<Kernel::threads, Kernel::teams_per_processor>("SameSum::record", exec, count * teams_each,
                                                                BlockSums<Source>{source, teams_each, totals, sums});
    exec.fence("SameSum::Recorder (the host reads the sums)");
    for (const int block : blocks) findings.sums[block].merge(sums[block]);
  }
}

template <class Word, class Exec>
void inspect_array(const Exec& exec, const WordArray& array, std::int64_t first_number, Findings& findings) {
  std::array axes{array.axes, array.axes};
  std::int64_t stride = 1;
  for (int a = array.axes.count - 1; a >= 0; stride *= array.axes.extent[a--]) axes[1].stride[a] = stride;
  simplify(axes);
  const auto source = [&](std::size_t /*n*/) {
    return WordSource<ArrayChunks<Word>>{{{static_cast<const Word*>(array.data), axes[0]}, axes[1], first_number},
                                         array.type};
  };
  summarize(exec, 1, source, findings);
  if (findings.is_for_log())
    add_to_sums(
        exec, 1, source, [](std::size_t /*n*/) { return 0; }, findings);
}

template <class Word, class Exec>
void inspect_field(const Exec& exec, const FieldPart& field, WordType type, Findings& findings) {
  const FieldData& data = *field.data;
  const auto numbers = number_strides(*data.layout);
  const int parts = data.type.scalars;
  std::vector<WordSource<FieldChunks<Word>>> whole;

  for (int first = 0, last = 0; first < field.count; first = last) {
    while (last < field.count && field.nodal(last) == field.nodal(first)) ++last;
    const auto& owned = owned_table(data, field.nodal(first), findings.is_for_log());
    whole.push_back({{static_cast<const OwnedChunk*>(owned.data.get()),
                      owned.first_of_block.back(),
                      data.patches.get(),
                      field.first + first,
                      (last - first) * parts,
                      parts,
                      (numbers[3] * first * parts + 1) * key_step,
                      {numbers[data.order[0]] * key_step, numbers[data.order[1]] * key_step,
                       numbers[data.order[2]] * key_step, numbers[3] * key_step}},
                     type});
    if (findings.is_for_log()) add_to_block_sums(exec, whole.back(), owned.first_of_block, findings);
  }
  summarize(
      exec, whole.size(), [&](std::size_t n) { return whole[n]; }, findings);
}

}  // namespace

std::int64_t WordArray::size() const {
  return std::accumulate(axes.extent, axes.extent + axes.count, std::int64_t{1}, std::multiplies());
}

template <class Exec>
void Inspector<Exec>::inspect(const Exec& exec, const WordArray& array, std::int64_t first_number, Findings& findings) {
  if (array.size() == 0) return;
  if (array.data == nullptr) fail("fingerprint", "the View has no memory; allocate it first");
  switch (array.type.bytes) {
    case 1: return inspect_array<std::uint8_t>(exec, array, first_number, findings);
    case 2: return inspect_array<std::uint16_t>(exec, array, first_number, findings);
    case 4: return inspect_array<std::uint32_t>(exec, array, first_number, findings);
    default: return inspect_array<std::uint64_t>(exec, array, first_number, findings);
  }
}

template <class Exec>
void Inspector<Exec>::inspect(const Exec& exec, const FieldPart& field, WordType type, Findings& findings) {
  type.bytes == 4 ? inspect_field<std::uint32_t>(exec, field, type, findings)
                  : inspect_field<std::uint64_t>(exec, field, type, findings);
}

std::int64_t words_before(const char* call, MPI_Comm comm, std::int64_t own) {
  std::int64_t before = 0;
  const int rank = Communicator::borrowed(comm, call).rank();
  check_mpi(MPI_Exscan(&own, &before, 1, MPI_INT64_T, MPI_SUM, comm), call);
  return rank == 0 ? 0 : before;
}

SAMESUM_INSTANTIATE(Inspector)

}  // namespace SameSum::Impl
