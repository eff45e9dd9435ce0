#pragma once

#include <SameSum/support/Choices.hpp>
#include <cstdint>
#include <optional>
#include <string>

namespace Density {

struct Options {
  std::string particles;
  int count = 400000;
  int cells = 64;
  int box = 16;
  std::optional<double> size;
  double origin = 0;
  SameSum::Op op = SameSum::ADD_DETERMINISTIC;
  SameSum::Strategy strategy = SameSum::Strategy::Auto;
  std::uint64_t shuffle = 0;
  std::string save;
  std::string compare;
  std::string png;
};

/// Returns nothing if help was asked for, after printing it.
std::optional<Options> parse_options(int argc, char** argv, bool prints);

}  // namespace Density
