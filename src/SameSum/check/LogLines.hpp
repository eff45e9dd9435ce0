#pragma once

#include <string>
#include <string_view>

#include "SameSum/check/Inspection.hpp"
#include "SameSum/geometry/LayoutData.hpp"

// The lines of a log, each with its newline. docs/ensembles.md has the format.
namespace SameSum::Impl {

std::string first_log_line(int world_size);
std::string last_log_line();

/// `layout` is that of a field, or null.
std::string checkpoint_line(std::string_view label, std::int64_t step, const Findings& findings,
                            const LayoutData* layout, bool names_boxes);

}  // namespace SameSum::Impl
