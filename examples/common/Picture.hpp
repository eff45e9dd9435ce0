#pragma once

#include <string>
#include <vector>

namespace Examples {

/// A square of values from 0 to 1, x fastest and y upwards.
struct Panel {
  enum Palette { Fire, Ice };
  int side;
  std::vector<double> values;
  Palette palette;
};

/// Draws the panels side by side. Throws if the file cannot be written.
void save_png(const std::string& path, const std::vector<Panel>& panels);

}  // namespace Examples
