#pragma once

#include <vector>

namespace SameSum::Impl {

/// Sorts the vertices of a symmetric graph into classes in which no two are neighbours.
std::vector<std::vector<int>> color_classes(const std::vector<std::vector<int>>& neighbors);

}  // namespace SameSum::Impl
