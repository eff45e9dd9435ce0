#pragma once

#include "SameSum/exchange/Program.hpp"
#include "SameSum/support/Buffer.hpp"

namespace SameSum::Impl {

/// A program whose tables are where `Exec` can read them.
template <class Exec>
class LoadedProgram {
 public:
  LoadedProgram(const Exec& exec, Program program);

  /// Launches the passes of one stage. Section s of the operand starts `section_offsets[s]` bytes into `buffer`.
  void run(const Exec& exec, Pass::Stage stage, const Operand& operand, char* buffer,
           const std::int64_t* section_offsets) const;

  [[nodiscard]] const std::vector<Section>& sections() const { return sections_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  template <class T>
  void launch(const Exec& exec, const Pass& pass, const Operand& operand, char* buffer,
              const std::int64_t* section_offsets) const;

  std::size_t bytes_;
  std::vector<Pass> passes_;
  std::vector<Section> sections_;
  Footprint footprint_;
  Table<Move, Exec> moves_;
  Table<Chunk, Exec> chunks_;
  Table<Tile, Exec> tiles_;
  Table<Place, Exec> terms_;
  Table<Parcel, Exec> parcels_;
  Table<Derivation, Exec> derivations_;
};

}  // namespace SameSum::Impl
