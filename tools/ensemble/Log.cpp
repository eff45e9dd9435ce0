#include "Log.hpp"

#include <SameSum/Version.hpp>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

namespace Ensemble {
namespace {

using nlohmann::json;

std::int64_t whole_number(const json& value) {
  if (!value.is_number_integer()) throw std::runtime_error("a whole number is expected");
  return value.get<std::int64_t>();
}

ExactNumber exact_number(const json& text) {
  const auto number = ExactNumber::parse(text.get<std::string>());
  if (!number) throw std::runtime_error("an exact sum is malformed");
  return *number;
}

Details details_in(const json& line) {
  Details details{line.at("sum"), line.at("min"), line.at("max"), exact_number(line.at("exact_sum")), 0, {}, {}};
  if (!line.contains("blocks")) return details;
  details.dimensions = static_cast<int>(line.at("grid").size());
  if (details.dimensions < 1 || details.dimensions > 3) throw std::runtime_error("the grid has no 1 to 3 directions");
  auto& [domain, counts] = details.grid;
  counts.fill(1);
  for (int d = 0; d < details.dimensions; ++d) {
    domain.lo[d] = static_cast<std::int32_t>(whole_number(line.at("domain").at(0).at(d)));
    domain.hi[d] = static_cast<std::int32_t>(whole_number(line.at("domain").at(1).at(d)));
    counts[d] = whole_number(line.at("grid").at(d));
    if (counts[d] < 1 || counts[d] > std::min<std::int64_t>(512, domain.extent(d)))
      throw std::runtime_error("the grid does not fit the domain");
  }
  for (const json& block : line.at("blocks")) details.blocks.push_back({block.at(0), exact_number(block.at(1))});
  if (std::ssize(details.blocks) != details.grid.count()) throw std::runtime_error("the blocks do not fit the grid");
  return details;
}

json parsed(const std::string& text) {
  return json::parse(text, [](int depth, json::parse_event_t /*event*/, json& /*value*/) {
    if (depth > 8) throw std::runtime_error("it is nested too deeply");
    return true;
  });
}

class Reader {
 public:
  explicit Reader(const std::string& path) : logs_{{"", path}} {}

  void take(const json& line, std::streamoff offset, std::streamoff end) {
    if (line.contains("run")) {
      if (has_begun_) next_log();
      logs_.back().name = line.at("run");
    } else if (line.contains("samesum_log")) {
      if (const std::int64_t format = whole_number(line.at("samesum_log"));
          format < 1 || format > SameSum::log_format_version)
        throw std::runtime_error("its format is version " + std::to_string(format) + "; use a newer samesum-ensemble");
      logs_.back().numerics = whole_number(line.at("numerics"));
      if (line.contains("ranks")) logs_.back().ranks = std::max(logs_.back().ranks, whole_number(line.at("ranks")));
      if (!has_begun_) logs_.back().begin = offset;
      has_begun_ = true;
      ++open_recorders_;
    } else if (open_recorders_ == 0) {
      throw std::runtime_error("it is not within a SameSum log");
    } else if (line.contains("end")) {
      --open_recorders_;
      logs_.back().end = end;
    } else {
      details_in(line);
      logs_.back().checkpoints.push_back(
          {line.at("label"), whole_number(line.at("step")), line.at("fingerprint"), line.value("boxes", ""), offset});
    }
  }

  std::vector<Log> finish(const std::string& fault) && {
    logs_.back().fault = fault.empty() ? unfinished() : fault;
    return std::move(logs_);
  }

 private:
  [[nodiscard]] std::string unfinished() const {
    const auto& checkpoints = logs_.back().checkpoints;
    if (checkpoints.empty()) return "it recorded nothing";
    if (open_recorders_ == 0) return "";
    return "its log stops early, after '" + checkpoints.back().label + "' at step " +
           std::to_string(checkpoints.back().step);
  }

  void next_log() {
    if (const std::string fault = unfinished(); !fault.empty())
      throw std::runtime_error("the run before it is not whole: " + fault);
    logs_.push_back({"", logs_.back().path});
    has_begun_ = false;
  }

  std::vector<Log> logs_;
  bool has_begun_ = false;
  std::int64_t open_recorders_ = 0;
};

}  // namespace

std::vector<Log> read_logs(std::istream& in, const std::string& path) {
  Reader reader(path);
  std::string text;
  std::streamoff offset = 0;
  for (std::int64_t number = 1; std::getline(in, text); offset += std::ssize(text) + 1, ++number) {
    if (text.find_first_not_of(" \t\r", text.starts_with("\xef\xbb\xbf") ? 3 : 0) == std::string::npos) continue;
    if (number == 1 && (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")))
      return std::move(reader).finish("it is in UTF-16; save it as UTF-8");
    try {
      reader.take(parsed(text), offset, offset + std::ssize(text));
    } catch (const json::exception&) {
      return std::move(reader).finish("line " + std::to_string(number) + " of its log is " +
                                      (in.eof() ? "cut short" : "not a record"));
    } catch (const std::runtime_error& error) {
      return std::move(reader).finish("line " + std::to_string(number) + " of its log is unusable: " + error.what());
    }
  }
  return std::move(reader).finish(in.bad() ? "its log cannot be read" : "");
}

std::vector<Log> read_logs(const std::string& path) {
  std::ifstream in(path, std::ios::binary);
  return read_logs(in, path);
}

Details details_of(const Log& log, const Checkpoint& checkpoint) {
  std::ifstream in(log.path, std::ios::binary);
  std::string text;
  if (!std::getline(in.seekg(checkpoint.offset), text)) throw std::runtime_error("cannot read " + log.path + " again");
  return details_in(parsed(text));
}

std::string baseline_of(const std::vector<const Log*>& logs) {
  std::ostringstream out;
  for (const Log* log : logs) {
    std::string lines(log->end - log->begin, ' ');
    if (!std::ifstream(log->path, std::ios::binary).seekg(log->begin).read(lines.data(), std::ssize(lines)))
      throw std::runtime_error("cannot read " + log->path + " again");
    out << json{{"run", log->name}}.dump(-1, ' ', false, json::error_handler_t::replace) << '\n' << lines << '\n';
  }
  return out.str();
}

}  // namespace Ensemble
