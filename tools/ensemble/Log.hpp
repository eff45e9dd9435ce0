#pragma once

#include <SameSum/geometry/BlockGrid.hpp>
#include <iosfwd>
#include <optional>

#include "ExactNumber.hpp"

namespace Ensemble {

/// What a comparison needs of each checkpoint. The rest is read again for the one that differs.
struct Checkpoint {
  std::string label;
  std::int64_t step = 0;
  std::string fingerprint;
  std::string boxes;  // only runs with the same are compared
  std::streamoff offset = 0;
};

struct Log {
  std::string name;
  std::string path;
  std::int64_t numerics = 0;
  std::vector<Checkpoint> checkpoints{};
  std::int64_t ranks = 0;    // of the program, if the log says
  std::streamoff begin = 0;  // in its file
  std::streamoff end = 0;
  std::string fault{};  // why it is not whole, or nothing
};

/// A checkpoint in full.
struct Details {
  struct Block {
    std::string hash;
    ExactNumber sum;
  };

  std::string sum;
  std::string least;
  std::string greatest;
  ExactNumber exact_sum;
  int dimensions = 0;
  SameSum::Impl::BlockGrid grid{};
  std::vector<Block> blocks;
};

/// The one log in a Recorder's file, or those in a baseline. Reading stops at the first fault.
std::vector<Log> read_logs(std::istream& in, const std::string& path);
std::vector<Log> read_logs(const std::string& path);

Details details_of(const Log& log, const Checkpoint& checkpoint);

/// These logs, as the text of a baseline.
std::string baseline_of(const std::vector<const Log*>& logs);

}  // namespace Ensemble
