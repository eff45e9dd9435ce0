#include "common/AmrexFiles.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace Examples {
namespace {

/// The lines of a file that are not blank, as words.
class Lines {
 public:
  Lines(std::istream& in, std::string name, std::string separators)
      : in_(in), name_(std::move(name)), separators_(std::move(separators)) {}

  bool next() {
    for (std::string line; std::getline(in_, line);) {
      if (++number_ == 1 && line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
      if (line.find('\0') != std::string::npos) refuse("this is not plain text; save the file as ASCII or UTF-8");
      if (line.find('\r') < line.find_last_not_of(separators_) &&
          line.find_first_not_of(separators_) != std::string::npos)
        refuse("lines end in a bare carriage return; save the file with LF or CRLF line ends");
      words_.clear();
      for (auto at = line.find_first_not_of(separators_); at != std::string::npos;
           at = line.find_first_not_of(separators_, at)) {
        words_.push_back(line.substr(at, line.find_first_of(separators_, at) - at));
        at += words_.back().size();
      }
      if (!words_.empty()) return true;
    }
    if (in_.bad()) refuse("the file cannot be read past here");
    return false;
  }

  template <class T>
  T number(std::size_t column, const char* what) const {
    const std::string& word = words_[column];
    const char* last = word.data() + word.size();
    T value{};
    const bool has_plus = word.size() > 1 && word[0] == '+' && word[1] != '-';
    const auto [end, error] = std::from_chars(word.data() + (has_plus ? 1 : 0), last, value);
    if (error != std::errc() || end != last || !std::isfinite(static_cast<double>(value)))
      refuse("expected ", what, ", but found '", printable(word), "'");
    return value;
  }

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    std::ostringstream message;
    ((message << name_ << ", line " << std::max<std::int64_t>(number_, 1) << ": ") << ... << parts);
    throw std::runtime_error(message.str());
  }

  /// Reads the count on the first line, and calls `read_one` on each of that many lines.
  template <class ReadOne>
  void for_each_record(const char* things, std::size_t header_words, const ReadOne& read_one) {
    if (!next()) refuse("the file is empty; it must start with the number of ", things);
    if (size() > header_words) refuse("expected only the number of ", things, ", but found ", size(), " words");
    const auto count = number<std::uint64_t>(0, "a count");
    for (std::uint64_t done = 0; done < count; ++done) {
      if (!next()) refuse("the file ends after ", done, " of its ", count, " ", things, "; it may be truncated");
      read_one();
    }
    if (next()) refuse("there are more than the ", count, " ", things, " that the first line states");
  }

  [[nodiscard]] std::size_t size() const { return words_.size(); }
  [[nodiscard]] std::int64_t line() const { return number_; }

 private:
  static std::string printable(const std::string& word) {
    std::string shown = word.substr(0, 40);
    std::replace_if(
        shown.begin(), shown.end(), [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
    return shown;
  }

  std::istream& in_;
  std::string name_;
  std::string separators_;
  std::vector<std::string> words_;
  std::int64_t number_ = 0;
};

std::ifstream open(const std::string& path) {
  std::ifstream in(path);
  if (std::filesystem::is_directory(path)) errno = EISDIR;
  if (!in || std::filesystem::is_directory(path))
    throw std::runtime_error("cannot read " + path + ": " + std::strerror(errno));
  return in;
}

}  // namespace

std::vector<PointMass> read_particles(std::istream& in, const std::string& name) {
  Lines lines(in, name, " \t\r\f\v");
  std::vector<PointMass> particles;
  std::size_t columns = 0;
  lines.for_each_record("particles", 1, [&] {
    if (lines.size() < 4)
      lines.refuse("expected x, y, z and a mass, separated by spaces, but found ", lines.size(), " of them");
    if (columns == 0) columns = lines.size();
    if (lines.size() != columns)
      lines.refuse("found ", lines.size(), " numbers, but the lines before have ", columns, "; it may be truncated");
    const auto at = [&](std::size_t column) { return lines.number<double>(column, "a finite number"); };
    particles.push_back({{at(0), at(1), at(2)}, at(3), lines.line()});
    for (std::size_t column = 4; column < columns; ++column) at(column);
  });
  return particles;
}

std::vector<SameSum::Box<3>> read_boxes(std::istream& in, const std::string& name) {
  Lines lines(in, name, " \t\r\f\v(),");
  std::vector<SameSum::Box<3>> boxes;
  lines.for_each_record("boxes", 2, [&] {
    if (lines.size() != 9)
      lines.refuse("expected ((low) (high) (index type)) with 9 numbers, but found ", lines.size());
    const auto at = [&](std::size_t column) { return lines.number<int>(column, "an index"); };
    if (at(6) != 0 || at(7) != 0 || at(8) != 0)
      lines.refuse("the box is nodal; give boxes of cells, of index type (0,0,0)");
    boxes.push_back({{at(0), at(1), at(2)}, {at(3), at(4), at(5)}});
  });
  return boxes;
}

std::vector<PointMass> read_particles(const std::string& path) {
  auto in = open(path);
  return read_particles(in, path);
}

std::vector<SameSum::Box<3>> read_boxes(const std::string& path) {
  auto in = open(path);
  return read_boxes(in, path);
}

}  // namespace Examples
