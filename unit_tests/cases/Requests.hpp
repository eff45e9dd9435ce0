#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

// A conformance request and its result, free of JSON so that device compilers need not parse that library.
namespace Cases {

using Numbers = std::vector<int>;
using Rows = std::vector<std::vector<double>>;

struct Particle {
  int box = 0;
  Numbers cell;
  std::vector<double> position;
  double weight = 0;
  std::vector<Numbers> offsets;
  std::vector<double> values;
};

struct Boxes {
  std::vector<std::array<Numbers, 2>> corners;
  Numbers owners;
  Numbers ghost;
  Rows data;
};

struct Request {
  std::string op;
  bool is_float = false;
  std::string strategy;
  std::array<Numbers, 2> domain;
  Numbers periodic;
  Numbers nodal;
  Boxes boxes;
  Boxes from;
  Numbers src;
  Numbers dst;

  int order = 0;
  int reach = 0;
  std::int64_t repeat = 1;
  std::string walls;
  std::vector<double> origin;
  std::vector<double> spacing;
  std::vector<Particle> particles;

  std::vector<double> values;
  Numbers keys;
  int size = 0;
};

Rows sum_boundary(const Request& request);
Rows fill_boundary(const Request& request);
Rows parallel_add(const Request& request);
Rows deposit(const Request& request);
Rows deposit_terms(const Request& request);
Rows scatter_add(const Request& request);
Rows sum(const Request& request);
Rows inclusive_scan(const Request& request);
Rows reduce_by_key(const Request& request);

}  // namespace Cases
