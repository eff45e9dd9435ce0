#pragma once

#include <string_view>

namespace SameSum {

/// How terms are added.
enum class Op {
  AddDeterministic,  ///< The same bits, whatever the run, threads, ranks and backend.
  AddAtomic,         ///< Floating-point atomics, in whichever order they land.
};
inline constexpr Op ADD_DETERMINISTIC = Op::AddDeterministic;
inline constexpr Op ADD_ATOMIC = Op::AddAtomic;

/// How deterministic adds are scheduled. It never changes a bit.
enum class Strategy { Auto, Coloring, GatherSort, PerBox };

/// How messages leave device memory. It never changes a bit.
enum class Transport {
  Auto,    ///< Direct if the MPI library says that it is GPU-aware, and Staged otherwise.
  Direct,  ///< MPI reads and writes device memory.
  Staged,  ///< Through pinned host memory.
};

/// What becomes of a term behind a wall.
enum class Wall {
  Unset,  ///< An error where mass would be lost, and otherwise no fold.
  Even,   ///< Mirrored.
  Odd,    ///< Mirrored and negated.
  Drop,
};

/// What a field holds, which decides what a fine value is worth on a coarser level.
enum class Quantity {
  Density,  ///< So much for each unit of volume: it is divided by the ratios.
  Amount,   ///< So much in all: it is added as it is.
};

/// These ignore case, underscores, hyphens and surrounding space. They throw an Error that lists the valid names.
Op parse_op(std::string_view name);
Strategy parse_strategy(std::string_view name);
Transport parse_transport(std::string_view name);
Wall parse_wall(std::string_view name);

std::string_view to_string(Op op);
std::string_view to_string(Strategy strategy);
std::string_view to_string(Transport transport);
std::string_view to_string(Wall wall);

}  // namespace SameSum
