#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace SameSum {

/// What every call throws on bad input. The message names the call, the fault and the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace Impl {

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream out;
  (out << ... << parts);
  return out.str();
}

template <class... Parts>
[[noreturn]] void fail(const char* call, const Parts&... parts) {
  throw Error(text("SameSum::", call, ": ", parts...));
}

}  // namespace Impl
}  // namespace SameSum
