#pragma once

#include <gtest/gtest.h>

#include <SameSum/support/Error.hpp>
#include <cstring>
#include <functional>
#include <string>
#include <vector>

namespace Tests {

template <class T>
::testing::AssertionResult same_bits(const T& got, const T& expected) {
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the bits are what is under test
  if (std::memcmp(&got, &expected, sizeof(T)) == 0) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << SameSum::Impl::text(std::hexfloat, "got ", got, ", expected ", expected);
}

template <class T>
::testing::AssertionResult same_bits(const std::vector<T>& got, const std::vector<T>& expected) {
  if (got.size() != expected.size())
    return ::testing::AssertionFailure() << "got " << got.size() << " entries, expected " << expected.size();
  for (std::size_t n = 0; n < got.size(); ++n)
    if (auto result = same_bits(got[n], expected[n]); !result) return result << ", at " << n;
  return ::testing::AssertionSuccess();
}

/// Whether `call` throws an exception whose message has `words` in it.
template <class Exception = SameSum::Error>
::testing::AssertionResult refuses(const std::string& words, const std::function<void()>& call) {
  try {
    call();
  } catch (const Exception& error) {
    if (std::string(error.what()).find(words) != std::string::npos) return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << "the message lacks '" << words << "': " << error.what();
  }
  return ::testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace Tests
