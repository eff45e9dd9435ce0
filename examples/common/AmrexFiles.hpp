#pragma once

#include <SameSum/geometry/Box.hpp>
#include <array>
#include <istream>
#include <string>
#include <vector>

// Readers of AMReX's text formats. They throw a std::runtime_error that names the file and the line.
namespace Examples {

struct PointMass {
  std::array<double, 3> position;
  double mass;
  std::int64_t line;  // in its file, for messages
};

/// The count, then `x y z mass` and any further numbers, a particle to a line.
std::vector<PointMass> read_particles(std::istream& in, const std::string& name);
std::vector<PointMass> read_particles(const std::string& path);

/// A printed BoxArray: `(count 0`, then `((low) (high) (index type))` a line, then `)`.
std::vector<SameSum::Box<3>> read_boxes(std::istream& in, const std::string& name);
std::vector<SameSum::Box<3>> read_boxes(const std::string& path);

}  // namespace Examples
